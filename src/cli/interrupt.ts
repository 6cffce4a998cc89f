import { FridayError } from "../model/errors.ts";
import { tell } from "./output.ts";

const INTERRUPTED = 130;

/** Until disposed, Ctrl-C ends this command with `farewell`, which says what is left going. */
export function leaveOnInterrupt(farewell: () => string): Disposable {
  const leave = (): void => {
    try {
      tell(`\n${farewell()}`);
    } finally {
      Deno.exit(INTERRUPTED);
    }
  };
  Deno.addSignalListener("SIGINT", leave);
  return { [Symbol.dispose]: () => Deno.removeSignalListener("SIGINT", leave) };
}

/** Until disposed, Ctrl-C aborts `signal`, so that the work can end in order. A second one ends the command at once. */
export function cancelOnInterrupt(): Disposable & { signal: AbortSignal } {
  const stop = new AbortController();
  const cancel = (): void =>
    stop.signal.aborted ? Deno.exit(INTERRUPTED) : stop.abort(new FridayError("conflict", "Interrupted."));
  Deno.addSignalListener("SIGINT", cancel);
  return { signal: stop.signal, [Symbol.dispose]: () => Deno.removeSignalListener("SIGINT", cancel) };
}
