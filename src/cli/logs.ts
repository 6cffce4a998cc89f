import { followLog } from "../model/follow_log.ts";
import type { Context } from "../operations/operation.ts";
import { type Answer, call } from "./call.ts";
import { leaveOnInterrupt } from "./interrupt.ts";
import { tell, write } from "./output.ts";
import { eventLines } from "./present/events.ts";
import { json, MASKED } from "./present/view.ts";

const PAGE = 2_000;
const POLL_MS = 100;

/** The pages of a log from where `start` says, up to what is there now or, with `follow`, to the run's end. */
export async function* logPages(
  start: { merge_id?: number; run_id?: number },
  { context, follow }: { context: Context; follow: boolean },
): AsyncGenerator<Answer<"get_logs">> {
  const read = (cursor?: string): Promise<Answer<"get_logs">> => {
    const first = { ..."tail" in start ? {} : { limit: PAGE }, ...start };
    return call("get_logs", cursor === undefined ? first : { merge_id: start.merge_id, cursor, limit: PAGE }, context);
  };
  for await (const page of followLog(read, { pauseMs: follow ? POLL_MS : 0 })) {
    yield page;
    if (!follow && (page.events.length === 0 || "limit" in start)) return;
  }
}

/** `logs`: the whole log, however many answers it takes. */
export async function printLog(
  input: object,
  options: { context: Context; follow: boolean; asJson: boolean },
): Promise<number> {
  let runId: number | undefined;
  let masked = false;
  using _ = leaveOnInterrupt(() =>
    runId === undefined ? "" : `Run ${runId} goes on. To stop it: friday-dev stop --run ${runId}`
  );
  for await (const { run_id, status, events, ...page } of logPages(input, options)) {
    runId = status === "queued" || status === "running" ? run_id : undefined;
    masked ||= "masked" in page;
    write(events.map((event) => options.asJson ? `${json(event, 0)}\n` : eventLines(event)).join(""));
  }
  if (masked && !options.asJson) tell(MASKED, "dim");
  return 0;
}
