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
