export type Environment = Readonly<Record<string, string | undefined>>;

/** Set in every process of a run, to a value of that run's own. It marks them for clean-up, and as agents. */
export const RUN_MARKER = "FRIDAY_DEV_RUN";

/** The variables of `env` that are set, in the form that a child process takes. */
export function defined(env: Environment): Record<string, string> {
  return Object.fromEntries(Object.entries(env).filter((entry): entry is [string, string] => entry[1] !== undefined));
}
