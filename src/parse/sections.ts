/** The headings of the enriched prompt, each a whole line. */
export const HEADINGS = {
  time: "## Current time",
  earlierRuns: "## Earlier runs",
  asked: "#### It was asked",
  answered: "#### It answered",
  followUp: "### Follow-up",
  signal: "## Signal",
  previousSteps: "## Previous steps",
  feedback: "## Feedback from friday-dev",
} as const;

/** A stretch of a prompt. */
export interface Span {
  start: number;
  end: number;
}

export interface Part extends Span {
  /** Whether a person wrote it. */
  typed: boolean;
}

const HEADING_LINE = new RegExp(`\\n(${Object.values(HEADINGS).join("|")})(?=\\r?\\n)`, "g");

/**
 * The parts of `prompt` that may hold input, in the order in which they are searched. Follow-ups correct the task,
 * so they come before it, newest first. What a check printed or an earlier run answered is never input.
 */
export function searchOrder(prompt: string): Part[] {
  const task = { heading: "", start: 0, end: prompt.length };
  const spans = [task];
  for (const { 1: heading = "", index } of prompt.matchAll(HEADING_LINE)) {
    (spans.at(-1) ?? task).end = index;
    spans.push({ heading, start: index, end: prompt.length });
  }
  const under = (wanted: string): Span[] => spans.filter(({ heading }) => heading === wanted);
  const typed = [...under(HEADINGS.followUp), ...under(HEADINGS.asked).reverse(), task];
  const given = [HEADINGS.signal, HEADINGS.previousSteps, HEADINGS.earlierRuns, HEADINGS.time].flatMap(under);
  return [...typed, ...given].map(({ start, end }, index) => ({ start, end, typed: index < typed.length }));
}
