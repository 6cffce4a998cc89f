import { TASK_VIEWS } from "./tasks.ts";
import { generalView, type Views } from "./view.ts";

async function otherViews(): Promise<Views> {
  const [runs, review, setup] = await Promise.all([import("./runs.ts"), import("./review.ts"), import("./setup.ts")]);
  return { ...runs.RUN_VIEWS, ...review.REVIEW_VIEWS, ...setup.SETUP_VIEWS };
}

/** An operation's answer, for a person to read. */
export async function present(operation: string, answer: object): Promise<string> {
  const name = operation as keyof Views;
  const view = (TASK_VIEWS[name] ?? (await otherViews())[name] ?? generalView) as (answer: object) => string;
  return view(answer);
}
