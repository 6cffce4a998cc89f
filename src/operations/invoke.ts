import type * as z from "zod";
import { UnsetVariable } from "../config/variables.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import { MASK } from "../system/secrets.ts";
import { parseArguments } from "./arguments.ts";
import type { Context, Operation } from "./operation.ts";

const ERROR_LENGTH = 12_000;

/**
 * Calls an operation for a front end. Known secrets are masked on the way in, so that none is stored, and on the way
 * out, and an answer with masked text in it has `masked`. Whatever goes wrong is thrown as a `FridayError`.
 */
export async function invoke<Input extends z.ZodObject, Output>(
  operation: Operation<string, Input, Output>,
  rawArguments: unknown,
  context: Context,
): Promise<Output> {
  const { app } = context;
  const { masker, log, replaced } = app;
  log.debug(`call ${operation.name}`);
  try {
    const input = parseArguments(context.typed ?? operation.name, operation.input, rawArguments);
    try {
      app.settings(); // It names the secrets to mask.
    } catch (error) {
      // Fixing a broken config and stopping a run must still work. Reading needs no variable.
      const reads = error instanceof UnsetVariable && operation.hints?.readOnly;
      if (!reads && operation.audience !== "person" && operation.name !== "stop_agent") throw error;
    }
    const answer = await operation.handler(masker.value(input), context);
    const safe = masker.value(answer);
    // Logs and tasks were masked before they were stored.
    const text = JSON.stringify(safe);
    const masked = text.includes(MASK) && !(operation.verbatim && text === JSON.stringify(answer));
    return masked ? { ...safe, masked } : safe;
  } catch (cause) {
    const known = cause instanceof FridayError;
    log.debug(`${operation.name} failed: ${!known && cause instanceof Error ? cause.stack : messageOf(cause)}`);
    const advice = replaced()
      ? "friday-dev has been upgraded: restart it, or your editor."
      : "Try `friday-dev doctor`.";
    const message = known ? cause.message : `${context.typed ?? operation.name} failed: ${messageOf(cause)}. ${advice}`;
    const remedies = masker.value(known ? cause.remedies : []);
    throw new FridayError(known ? cause.code : "unavailable", clip(masker.text(message), ERROR_LENGTH), {
      cause,
      remedies,
    });
  }
}
