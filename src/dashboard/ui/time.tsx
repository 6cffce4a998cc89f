import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Run } from "../../model/run.ts";
import { duration, moment } from "./words.ts";

const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const UNITS = [["day", 86_400_000], ["hour", 3_600_000], ["minute", 60_000]] as const;

/** The time now. The component is drawn again every `everyMs`, if that is given. */
function useNow(everyMs?: number): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = everyMs === undefined ? undefined : setInterval(() => tick(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

export function Ago({ time }: { time: string }): VNode {
  const past = useNow(30_000) - Date.parse(time);
  const unit = UNITS.find(([, size]) => past >= size);
  const text = unit ? RELATIVE.format(-Math.floor(past / unit[1]), unit[0]) : "just now";
  return <time dateTime={time} title={moment(time)}>{text}</time>;
}

export function Elapsed({ run }: { run: Pick<Run, "started_at" | "ended_at"> }): VNode | null {
  const now = useNow(run.ended_at ? undefined : 1_000);
  if (run.started_at === null) return null;
  const end = run.ended_at ? Date.parse(run.ended_at) : now;
  return <span class="figure">{duration(Math.max(0, end - Date.parse(run.started_at)) / 1000)}</span>;
}
