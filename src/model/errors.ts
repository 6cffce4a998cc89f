import type { Remedy } from "./remedy.ts";

/**
 * - `invalid`: the input is wrong in itself.
 * - `not_found`: it names something that does not exist.
 * - `conflict`: the present state does not allow it.
 * - `denied`: the caller may not do it.
 * - `unavailable`: something on this machine is missing or broken.
 */
export const ERROR_CODES = ["invalid", "not_found", "conflict", "denied", "unavailable"] as const;
export type ErrorCode = typeof ERROR_CODES[number];

/** A refusal. Its message names the action, the cause and the remedy, in words that suit any front end. */
export class FridayError extends Error {
  override readonly name = "FridayError";
  /** The calls that carry out the remedy. */
  readonly remedies: Remedy[];

  constructor(readonly code: ErrorCode, message: string, options?: ErrorOptions & { remedies?: Remedy[] }) {
    super(message, options);
    this.remedies = options?.remedies ?? [];
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
