import { messageOf } from "../model/errors.ts";
import type { FailureReason } from "../model/run.ts";

/** Ends a run as failed. Throw it, or abort the run's signal with it; any other abort is a stop. */
export class RunFailure extends Error {
  constructor(readonly reason: FailureReason, message: string) {
    super(message);
  }
}

/** The result of `work`. If it throws, the run fails for `reason`. */
export async function failingAs<T>(reason: FailureReason, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof RunFailure ? error : new RunFailure(reason, messageOf(error));
  }
}
