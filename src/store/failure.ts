import { FridayError, messageOf } from "../model/errors.ts";

/** SQLite's errors carry no code here, so they are told apart by their text. */
const REMEDIES: [RegExp, string][] = [
  [/disk is full|no space left|disk I\/O error/i, "Free some space on that disk and try again. Nothing was changed."],
  [/readonly|read-only|unable to open|permission denied/i, "Make it and its folder writable, or set FRIDAY_DEV_HOME."],
  [
    /malformed|not a database|corrupt/i,
    "The file is damaged and was left as it is. Restore a backup, or rescue it with `sqlite3 FILE .recover`.",
  ],
  [/database is locked/i, "Another process has held it for too long. Try again."],
];

/** Gives a fault of the machine a message with its remedy. Other errors pass unchanged. */
export function explain(error: unknown, path: string): unknown {
  if (error instanceof FridayError) return error;
  const remedy = REMEDIES.find(([pattern]) => pattern.test(messageOf(error)))?.[1];
  if (!remedy) return error;
  return new FridayError("unavailable", `Cannot use the store ${path}: ${messageOf(error)}. ${remedy}`, {
    cause: error,
  });
}
