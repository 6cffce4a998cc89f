import { messageOf } from "../model/errors.ts";
import type { Context } from "../operations/operation.ts";
import { call } from "./call.ts";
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

/** Until disposed, Ctrl-C stops the merge of the task, and then ends this command. A second one ends it at once. */
export function stopOnInterrupt(task_id: number, context: Context): Disposable {
  let asked = false;
  const stop = async (): Promise<void> => {
    if (asked) Deno.exit(INTERRUPTED);
    asked = true;
    try {
      const { merge } = await call("get_task", { task_id }, context);
      // A merge that has been recorded reports its own end.
      if (merge && merge.ended_at === null) await call("stop_agent", { run_id: merge.run_id }, context);
      else Deno.exit(INTERRUPTED);
    } catch (error) {
      tell(messageOf(error), "red");
    }
  };
  Deno.addSignalListener("SIGINT", stop);
  return { [Symbol.dispose]: () => Deno.removeSignalListener("SIGINT", stop) };
}
