import { hostname } from "node:os";
import { openApp } from "../app.ts";
import { WorkerName } from "../cluster/protocol.ts";
import { serveRuns } from "../cluster/worker/serve.ts";
import { slug } from "../model/text.ts";
import { parseArguments, UsageError } from "./arguments.ts";
import { OutputClosed, tell } from "./output.ts";
import { WORKER_FLAGS } from "./standalone_flags.ts";

const MOST_SLOTS = 1000;

/** `worker`. The first signal drains it, the second cuts its runs short, and the third ends it at once. */
export async function workerCommand(args: string[]): Promise<number> {
  const { values } = parseArguments(args, WORKER_FLAGS);
  const name = values.name?.toLowerCase() ?? slug(hostname().replace(/\..*/, ""));
  if (!WorkerName.safeParse(name).success) {
    throw new UsageError(
      `A worker cannot be called "${name}". Give --name up to 63 letters, digits, - and _, other than any or local.`,
    );
  }
  const app = openApp(Deno.env.toObject());
  const slots = Number(values.slots ?? app.settings().config.maxConcurrentRuns);
  if (!Number.isInteger(slots) || slots < 1 || slots > MOST_SLOTS) {
    throw new UsageError(`--slots must be a whole number from 1 to ${MOST_SLOTS}.`);
  }

  const say = (text: string): void => {
    try {
      tell(app.masker.text(text));
    } catch (error) {
      // Its runs matter more than whoever was reading.
      if (!(error instanceof OutputClosed)) throw error;
    }
  };
  const [drain, leave] = [new AbortController(), new AbortController()];
  const onSignal = (): void => {
    if (leave.signal.aborted) Deno.exit(1);
    say(
      drain.signal.aborted
        ? "Ending the runs. Their work so far goes to the hub."
        : "Draining: the runs in hand will finish. Signal again to end them now.",
    );
    (drain.signal.aborted ? leave : drain).abort();
  };
  for (const signal of ["SIGINT", Deno.build.os === "windows" ? "SIGBREAK" : "SIGTERM"] as const) {
    Deno.addSignalListener(signal, onSignal);
  }
  await serveRuns(app, { name, slots, say, draining: drain.signal, leaving: leave.signal });
  return 0;
}
