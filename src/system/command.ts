import { type OutputHandlers, type Spawn, spawnTree } from "./process.ts";
import type { CommandLine } from "./self.ts";

export interface CommandOptions extends OutputHandlers {
  stdin?: string;
  signal?: AbortSignal;
  timeoutMs?: number;
}

export interface CommandEnd {
  /** Null if it was cancelled or ran out of time. */
  code: number | null;
  timedOut: boolean;
}

/** The command line that gives `script` to the system's shell. */
export function shellCommand(script: string): CommandLine {
  return Deno.build.os === "windows"
    ? { command: "cmd.exe", args: ["/d", "/s", "/c", script] }
    : { command: "/bin/sh", args: ["-c", script] };
}

/** Runs a program to its end, passing on its output by line. Nothing that it started outlives it. */
export async function runCommand(spawn: Spawn, options: CommandOptions): Promise<CommandEnd> {
  const { stdin = "", signal, timeoutMs } = options;
  if (signal?.aborted) return { code: null, timedOut: false };
  await using tree = spawnTree(spawn);
  tree.write(stdin);
  tree.closeInput();

  let timedOut = false;
  const stop = (): void => void tree.stop();
  const timer = timeoutMs === undefined ? undefined : setTimeout(() => {
    timedOut = true;
    stop();
  }, timeoutMs);
  signal?.addEventListener("abort", stop);
  try {
    const { code } = await tree.read(options);
    return { code: timedOut || signal?.aborted ? null : code, timedOut };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
}
