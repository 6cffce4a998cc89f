import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { JobId } from "../../src/model/lifecycle.ts";
import { readRecord } from "../../src/system/files.ts";
import { signalProcess } from "../../src/system/process.ts";

/** The live processes that have `text` in their environment or command line. */
export function processesNaming(text: string): number[] {
  if (Deno.build.os !== "linux") {
    const { stdout } = new Deno.Command("/bin/ps", { args: ["-xwwE", "-o", "pid=,command="] }).outputSync();
    return new TextDecoder().decode(stdout).split("\n").filter((row) => row.includes(text)).map((row) => parseInt(row));
  }
  return [...Deno.readDirSync("/proc")].map(({ name }) => Number(name)).filter((pid) => {
    try {
      const names = (file: string) => Deno.readTextFileSync(`/proc/${pid}/${file}`).includes(text);
      return pid > 0 && pid !== Deno.pid && (names("environ") || names("cmdline"));
    } catch {
      return false; // It has ended, or is another user's.
    }
  });
}

/** Kills what was started for the scratch folder `root`, detached supervisors and their agents included. */
export function endProcessesOf(root: string): void {
  // A process may fork between the look and the kill.
  for (let round = 0, pids = processesNaming(`${root}/`); pids.length > 0 && round < 50; round++) {
    for (const pid of pids) signalProcess(pid, "SIGKILL");
    pids = processesNaming(`${root}/`);
  }
}

/** The process that holds a job's lock, once it does. */
export function supervisorOf({ home }: { home: string }, { kind, id }: JobId): number | undefined {
  using database = new DatabaseSync(join(home, "friday.db"), { timeout: 30_000 });
  const { marker } = database.prepare(`SELECT marker FROM ${kind}s WHERE id = ?`).get(id) ?? {};
  return parseInt(readRecord(join(home, "jobs", `${marker}.lock`)) ?? "") || undefined;
}
