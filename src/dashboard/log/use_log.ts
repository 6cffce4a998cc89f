import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../model/errors.ts";
import { call, type Output } from "../api/client.ts";
import { type Entry, Transcript } from "./transcript.ts";

export interface Log {
  /** The same list throughout, which grows. */
  entries: Entry[];
  /** Whether all of a run that has ended is there. */
  complete: boolean;
  error?: string;
}

const PAGE = 10_000;
const POLL_MS = 400;

/** Reads a run's log from its start, and follows it until the run ends. It picks up where it was after a failure. */
export function useLog(run_id: number): Log {
  const [log, setLog] = useState<Log>({ entries: [], complete: false });
  useEffect(() => {
    let wanted = true;
    const follow = async (): Promise<void> => {
      const transcript = new Transcript();
      let cursor: string | null | undefined;
      while (wanted && cursor !== null) {
        let pause = POLL_MS;
        try {
          const { events, next_cursor }: Output<"get_logs"> = await call("get_logs", { run_id, cursor, limit: PAGE });
          for (const event of events) transcript.add(event);
          cursor = next_cursor;
          // A page this long is a backlog, with more behind it.
          if (events.length > 100) pause = 0;
          const next = { entries: transcript.entries, complete: cursor === null };
          setLog((last) => events.length > 0 || next.complete || last.error ? next : last);
        } catch (error) {
          setLog((last) => ({ ...last, error: messageOf(error) }));
        }
        await new Promise((resolve) => setTimeout(resolve, pause));
      }
    };
    void follow();
    return () => void (wanted = false);
  }, [run_id]);
  return log;
}
