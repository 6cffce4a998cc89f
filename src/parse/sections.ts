/** The headings of the enriched prompt, each a whole line. */
export const HEADINGS = {
  time: "## Current time",
  earlierRuns: "## Earlier runs",
  followUp: "### Follow-up",
  signal: "## Signal",
  previousSteps: "## Previous steps",
} as const;

/** A stretch of a prompt. */
export interface Span {
  start: number;
  end: number;
}

/** Earlier runs come last: they hold what this task's agents answered, which is the least likely to be input. */
const SEARCH_ORDER = [HEADINGS.signal, HEADINGS.followUp, HEADINGS.previousSteps, HEADINGS.earlierRuns, HEADINGS.time];
const HEADING_LINE = new RegExp(`\\n(${SEARCH_ORDER.join("|")})(?=\\r?\\n)`, "g");

/** The parts of `prompt` in the order in which they are searched for input, the task first. */
export function searchOrder(prompt: string): Span[] {
  const starts = new Map<string | undefined, number>();
  for (const { 1: heading, index } of prompt.matchAll(HEADING_LINE)) {
    if (!starts.has(heading)) starts.set(heading, index);
  }
  const from = (start: number, after: number): Span => ({
    start,
    end: Math.min(prompt.length, ...[...starts.values()].filter((other) => other > after)),
  });
  const sections = SEARCH_ORDER.map((heading) => starts.get(heading)).filter((start) => start !== undefined);
  return [from(0, -1), ...sections.map((start) => from(start, start))];
}
