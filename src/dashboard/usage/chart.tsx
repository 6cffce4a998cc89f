import type { VNode } from "preact";
import type { UsageRow } from "../../store/runs.ts";
import { seriesColour } from "../ui/marks.tsx";

interface Props {
  title: string;
  /** `YYYY-MM-DD`, in order. */
  days: string[];
  /** In the order of their colours. */
  agents: string[];
  rows: UsageRow[];
  measure(row: UsageRow): number;
  format(value: number): string;
}

const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", timeZone: "UTC" });

const dayName = (day = ""): string => DAY.format(new Date(day));

/** A round number that is at least `value`. */
function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 1.2, 1.6, 2, 3, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}

/** A bar for each day, stacked by agent. Nothing if no agent reported any. */
export function Chart({ title, days, agents, rows, measure, format }: Props): VNode | null {
  const byDay = Map.groupBy(rows.filter(measure), (row) => row.day);
  const most = Math.max(0, ...[...byDay.values()].map((parts) => parts.reduce((sum, row) => sum + measure(row), 0)));
  if (most === 0) return null;
  const top = roundUp(most);
  const bar = (day: string): VNode => {
    const parts = agents.flatMap((agent) => byDay.get(day)?.find((row) => row.agent === agent) ?? []);
    const words = [dayName(day), ...parts.map((row) => `${row.agent}: ${format(measure(row))}`)].join("\n");
    return (
      <div key={day} class="bar" title={words} {...parts.length > 0 && { "role": "img", "aria-label": words }}>
        {parts.map((row) => (
          <span
            key={row.agent}
            style={{ height: `${100 * measure(row) / top}%`, background: seriesColour(agents.indexOf(row.agent)) }}
          />
        ))}
      </div>
    );
  };
  return (
    <section class="panel" aria-label={title}>
      <h2>{title}</h2>
      <div class="chart">
        <div class="scale">{[top, top / 2, 0].map((value) => <span key={value}>{format(value)}</span>)}</div>
        <div class="bars">{days.map(bar)}</div>
        <div class="days">{[0, days.length >> 1, -1].map((at) => <span key={at}>{dayName(days.at(at))}</span>)}</div>
      </div>
    </section>
  );
}
