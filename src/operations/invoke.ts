import type * as z from "zod";
import { UnsetVariable } from "../config/variables.ts";
import { FridayError, messageOf } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import { parseArguments } from "./arguments.ts";
import type { Context, Operation } from "./operation.ts";

const ERROR_LENGTH = 12_000;

/**
 * Calls an operation for a front end. Known secrets are masked on the way in, so that none is stored, and on the way
 * out. Whatever goes wrong is thrown as a `FridayError`.
 */
export async function invoke<Input extends z.ZodObject, Output>(
  operation: Operation<string, Input, Output>,
  rawArguments: unknown,
  context: Context,
): Promise<Output> {
  const { app } = context;
  const { masker, log } = app;
  log.debug(`call ${operation.name}`);
  try {
    const input = parseArguments(operation.name, operation.input, rawArguments);
    try {
      app.settings(); // It names the secrets to mask.
    } catch (error) {
      // Mending a broken config and stopping a run must still work. Reading needs no variable.
      const reads = error instanceof UnsetVariable && operation.hints?.readOnly;
      if (!reads && operation.audience !== "person" && operation.name !== "stop_agent") throw error;
    }
    return masker.value(await operation.handler(masker.value(input), context));
  } catch (cause) {
    const known = cause instanceof FridayError;
    log.debug(`${operation.name} failed: ${!known && cause instanceof Error ? cause.stack : messageOf(cause)}`);
    const message = known ? cause.message : `${operation.name} failed: ${messageOf(cause)}. Try \`friday-dev doctor\`.`;
    throw new FridayError(known ? cause.code : "unavailable", clip(masker.text(message), ERROR_LENGTH), { cause });
  }
}
