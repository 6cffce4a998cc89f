import type { LogEvent } from "./event.ts";

interface LogPage {
  events: LogEvent[];
  next_cursor: string | null;
}

/** A page with more events than this is a backlog, with more behind it. */
const BACKLOG = 100;

/** The pages of a log, until its job has ended or the caller stops asking. `read` gets no cursor for the first. */
export async function* followLog<Page extends LogPage>(
  read: (cursor?: string) => Promise<Page>,
  { pauseMs }: { pauseMs: number },
): AsyncGenerator<Page> {
  let page = await read();
  yield page;
  while (page.next_cursor !== null) {
    if (page.events.length <= BACKLOG) await new Promise((resolve) => setTimeout(resolve, pauseMs));
    yield page = await read(page.next_cursor);
  }
}
