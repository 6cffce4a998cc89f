import { setTimeout as sleep } from "node:timers/promises";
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
  start: object,
  { context, follow }: { context: Context; follow: boolean },
): AsyncGenerator<Answer<"get_logs">> {
  let page = await call("get_logs", { ..."tail" in start ? {} : { limit: PAGE }, ...start }, context);
  yield page;
  while (page.next_cursor !== null && (follow || (page.events.length > 0 && !("limit" in start)))) {
    if (page.events.length === 0) await sleep(POLL_MS);
    yield page = await call("get_logs", { merge_id: page.merge_id, cursor: page.next_cursor, limit: PAGE }, context);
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
