/** Something that the agent made, and that lives elsewhere. */
export interface ArtifactRef {
  id: string;
  type: string;
  summary: string;
}

/** An entry for an outline of the work. */
export interface OutlineRef {
  service: string;
  title: string;
  content?: string;
  artifactId?: string;
  artifactLabel?: string;
}

/** What goes to the run's log beside the result. */
export interface AgentExtras {
  reasoning?: string;
  artifactRefs?: ArtifactRef[];
  outlineRefs?: OutlineRef[];
}

export interface OkResult<T = unknown> {
  ok: true;
  data: T;
  extras?: AgentExtras;
}

/** Why a run failed, where the cause is not the agent's own. `rate_limited` starts the profile's `fallback`. */
export const ERR_REASONS = ["auth", "rate_limited", "needs_permission"] as const;
export type ErrReason = typeof ERR_REASONS[number];

export interface ErrResult {
  ok: false;
  error: string;
  reason?: ErrReason;
}

export type AgentResult<T = unknown> = OkResult<T> | ErrResult;

/** Ends the run well. `data`, as JSON, is its result, and the input of the tasks that depend on it. */
export function ok<T>(data: T, extras?: AgentExtras): OkResult<T> {
  return { ok: true, data, ...(extras && { extras }) };
}

/** Fails the run with `message`. */
export function err(message: string, { reason }: { reason?: ErrReason } = {}): ErrResult {
  return { ok: false, error: message, ...(reason && { reason }) };
}
