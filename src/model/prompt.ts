/** What the enriched prompt is made from. */
export interface PromptParts {
  title: string;
  description: string;
  /** ISO 8601. */
  time: string;
  /** This task's history, oldest first. */
  earlierRuns: { id: number; agent: string; status: string; summary: string }[];
  /** What to do now: the user's follow-up, or a failed check's output. */
  followUp: string | null;
  /** A webhook's body or a schedule's metadata; null if no trigger fired. */
  signal: unknown;
  /** The tasks that this one depends on. A code agent's result is JSON text. */
  previousSteps: { task_id: number; title: string; result: string }[];
}
