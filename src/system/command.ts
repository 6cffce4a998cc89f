import { type OutputHandlers, type ProcessTree, type Spawn, spawnTree } from "./process.ts";
import type { CommandLine } from "./self.ts";
import { awakeTimer } from "./timer.ts";

export interface CommandOptions {
  stdin?: string;
  signal?: AbortSignal;
  /** Time that the machine spends asleep does not count. */
  timeoutMs?: number;
  onStart?(pid: number): void;
}

/** Each takes one output as it comes. If one throws, the program is ended and the error passed on. */
export type ChunkHandlers = Record<"onStdout" | "onStderr", (chunk: Uint8Array) => void>;

export interface CommandEnd {
  /** Null if it was cancelled or ran out of time. */
  code: number | null;
  timedOut: boolean;
  /** The signal that ended it, whoever sent that. */
  killer: Deno.Signal | null;
}

/** The command line that gives `script` to the system's shell. */
export function shellCommand(script: string): CommandLine {
  return Deno.build.os === "windows"
    ? { command: "cmd.exe", args: ["/d", "/s", "/c", script] }
    : { command: "/bin/sh", args: ["-c", script] };
}

async function runToEnd(
  spawn: Spawn,
  { stdin, signal, timeoutMs, onStart }: CommandOptions,
  read: (tree: ProcessTree) => Promise<Deno.CommandStatus>,
): Promise<CommandEnd> {
  if (signal?.aborted) {
    spawn.onEnd?.();
    return { code: null, timedOut: false, killer: null };
  }
  await using tree = spawnTree(spawn);
  onStart?.(tree.child.pid);
  if (stdin) tree.write(stdin);
  tree.closeInput();

  let timedOut = false;
  const stop = (): void => void tree.stop();
  using timer = timeoutMs === undefined ? undefined : awakeTimer(timeoutMs, () => {
    timedOut = true;
    stop();
  });
  void tree.ended.then(() => timer?.[Symbol.dispose]());
  signal?.addEventListener("abort", stop);
  const { code, signal: killer } = await read(tree).finally(() => signal?.removeEventListener("abort", stop));
  return { code: timedOut || signal?.aborted ? null : code, timedOut, killer };
}

/** Runs a program to its end, passing on its output by line. Nothing that it started outlives it. */
export function runCommand(spawn: Spawn, options: CommandOptions & OutputHandlers): Promise<CommandEnd> {
  return runToEnd(spawn, options, (tree) => tree.read(options));
}

async function readChunks(
  stream: ReadableStream<Uint8Array>,
  take: ChunkHandlers["onStdout"],
  abandon: AbortSignal,
): Promise<void> {
  const reader = stream.getReader();
  abandon.addEventListener("abort", () => void reader.cancel());
  for (let { value } = await reader.read(); value; { value } = await reader.read()) take(value);
}

/** Like `runCommand`, with the output exactly as it was written. */
export function runForBytes(spawn: Spawn, options: CommandOptions & ChunkHandlers): Promise<CommandEnd> {
  return runToEnd(
    spawn,
    options,
    ({ child, drain }) =>
      drain((abandon) =>
        Promise.all([
          readChunks(child.stdout, options.onStdout, abandon),
          readChunks(child.stderr, options.onStderr, abandon),
        ])
      ),
  );
}
