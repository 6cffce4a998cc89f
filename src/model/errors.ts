/**
 * - `invalid`: the input is wrong in itself.
 * - `not_found`: it names something that does not exist.
 * - `conflict`: the present state does not allow it.
 * - `denied`: the caller may not do it.
 * - `unavailable`: something on this machine is missing or broken.
 */
export type ErrorCode = "invalid" | "not_found" | "conflict" | "denied" | "unavailable";

/** A refusal for a person or a model to read. Its message names the action, the cause and the remedy. */
export class FridayError extends Error {
  override readonly name = "FridayError";

  constructor(readonly code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
