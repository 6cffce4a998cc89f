import type { Context } from "../operations/operation.ts";
import { type Environment, RUN_MARKER } from "../system/environment.ts";
import { paint, write } from "./output.ts";

/** How to ask the person, if one is there: a script, an editor's model or an agent has no terminal to answer from. */
export function confirmer(env: Environment, input: Record<string, unknown>): Context["confirm"] {
  if (env[RUN_MARKER] !== undefined || !Deno.stdin.isTerminal()) return undefined;
  // To type these flags at a terminal is to confirm them.
  if (input.autonomy === "skip-permissions-unsafe" || input.overrule !== undefined) return () => Promise.resolve(true);
  return async (question) => {
    write(`${paint(question)} [y/N] `, Deno.stderr);
    const line = new Uint8Array(256);
    const length = await Deno.stdin.read(line);
    return /^y(es)?$/i.test(new TextDecoder().decode(line.subarray(0, length ?? 0)).trim());
  };
}
