import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Answer } from "../../tests/support/world.ts";

/** Rows of the store in `home`, read without the program. */
export function query(home: string, sql: string): Answer[] {
  using database = new DatabaseSync(join(home, "friday.db"), { timeout: 30_000 });
  return database.prepare(sql).all().map((row) => ({ ...row }));
}

export function assertStoreIsSound(home: string): void {
  assert.deepEqual(query(home, "PRAGMA integrity_check"), [{ integrity_check: "ok" }]);
  assert.deepEqual(query(home, "PRAGMA foreign_key_check"), []);
}

/** Asserts that the store has each of `tasks`, a map from id to title. */
export function assertTasksExist(home: string, tasks: Map<number, string>): void {
  const stored = new Map(query(home, "SELECT id, title FROM tasks").map(({ id, title }) => [id, title]));
  assert.deepEqual([...tasks].filter(([id, title]) => stored.get(id) !== title), [], "Acknowledged tasks are lost");
}

/** A process's resident memory now (`VmRSS`) or at its peak (`VmHWM`), in MiB. */
export function memoryOf(pid: number, field: "VmRSS" | "VmHWM"): number {
  const status = Deno.readTextFileSync(`/proc/${pid}/status`);
  return Math.round(parseInt(status.slice(status.indexOf(field) + field.length + 1)) / 1024);
}

export function handlesOf(pid: number): number {
  return [...Deno.readDirSync(`/proc/${pid}/fd`)].length;
}

/** The marks of an error that the program did not foresee, or did not put in words. */
const UNCLEAR =
  /\n\s+at |TypeError|RangeError|\[object Object\]|is not a function|Cannot read properties|call stack|\w failed: .*doctor/s;

export function assertClear(refusal: string, context: string): void {
  assert.ok(
    refusal.length >= 10 && refusal.length <= 20_000 && !UNCLEAR.test(refusal),
    `${context} gave: ${refusal.slice(0, 600)}`,
  );
}
