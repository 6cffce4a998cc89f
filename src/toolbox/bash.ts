import { join, resolve } from "node:path";
import * as z from "zod";
import { FridayError } from "../model/errors.ts";
import { confine } from "../sandbox/confine.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { exists } from "../system/files.ts";
import { spawnTree } from "../system/process.ts";

/** How much is kept of each end of each output. */
const KEPT = 250_000;
/** How much of the middle is saved. */
const SAVED = 16_000_000;
/** The status that `timeout(1)` gives. */
const TIMED_OUT = 124;

export const BASH_TOOL = {
  description: "Run a shell command in the worktree. Nothing that it starts outlives it. " +
    "Very long output loses its middle, and is then saved in `stdout_file` or `stderr_file`.",
  input: z.object({
    command: z.string().min(1),
    cwd: z.string().nullish().describe("Relative to the worktree"),
    env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string()).nullish(),
    timeout_ms: z.int().positive().max(2 ** 31 - 1).nullish(),
  }),
};

interface BashResult {
  stdout: string;
  stderr: string;
  exit_code: number;
  truncated: boolean;
  /** Where an output that lost its middle is saved, until the run ends. */
  stdout_file?: string;
  stderr_file?: string;
}

function gapOf(characters: number): string {
  return characters > 0 ? `\n[… ${characters} characters left out …]\n` : "";
}

/** Reads a stream exactly as it was written. A very long one loses its middle, and is saved in `folder`. */
async function collect(
  stream: ReadableStream<Uint8Array>,
  { folder, abandon }: { folder: string; abandon: AbortSignal },
): Promise<{ text: string; cut: boolean; file?: string }> {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const reader = stream.getReader();
  abandon.addEventListener("abort", () => void reader.cancel());
  let [head, middle, tail, dropped] = ["", "", "", 0];
  for (let { value } = await reader.read(); value; { value } = await reader.read()) {
    const text = decoder.decode(value, { stream: true });
    if (head.length < KEPT) head += text;
    else tail += text;
    if (tail.length <= 2 * KEPT) continue;
    if (middle.length < SAVED) middle += tail.slice(0, -KEPT);
    [dropped, tail] = [dropped + tail.length - KEPT, tail.slice(-KEPT)];
  }
  tail += decoder.decode();
  const text = (head + gapOf(dropped) + tail).toWellFormed();
  if (dropped === 0) return { text, cut: false };
  // The command can write this folder, so the file must be a new one, and not a link that was left there.
  const file = join(folder, `output-${crypto.randomUUID()}.txt`);
  const whole = head + middle + gapOf(dropped - middle.length) + tail;
  const saved = await Deno.writeTextFile(file, whole, { createNew: true }).then(() => true, () => false);
  return { text, cut: true, file: saved ? file : undefined };
}

/** Runs a command under the run's autonomy. One that runs out of time gives status 124 and its output so far. */
export async function runBash(
  args: unknown,
  { confinement, signal }: { confinement: Confinement; signal: AbortSignal },
): Promise<BashResult> {
  const input = BASH_TOOL.input.safeParse(args);
  if (!input.success) throw new FridayError("invalid", `Cannot run bash: ${z.prettifyError(input.error)}`);
  const { command, env, timeout_ms } = input.data;
  const cwd = resolve(confinement.worktree, input.data.cwd ?? ".");
  if (!exists(cwd)) throw new FridayError("not_found", `Cannot run bash in ${cwd}: there is no such folder.`);
  // The variables are set inside the sandbox: LD_PRELOAD on the sandbox's own program would run outside it.
  const variables = Object.entries(env ?? {}).map(([name, value]) => `${name}=${value}`);
  const shell = exists("/bin/bash") ? "/bin/bash" : "sh";
  const line = { command: "/usr/bin/env", args: [...variables, shell, "-c", command] };
  const spawn = await confine(line, confinement, {}, { cwd });
  signal.throwIfAborted();

  await using tree = spawnTree(spawn);
  tree.closeInput();
  const limit = timeout_ms ?? Math.ceil(confinement.settings.config.timeouts.toolMinutes * 60_000);
  let timedOut = false;
  const stop = (): void => void tree.stop();
  const timer = setTimeout(() => {
    timedOut = true;
    stop();
  }, limit);
  signal.addEventListener("abort", stop);
  const abandon = new AbortController();
  const saving = { folder: confinement.temp, abandon: abandon.signal };
  const output = Promise.all([collect(tree.child.stdout, saving), collect(tree.child.stderr, saving)]);
  const { code } = await tree.ended;
  clearTimeout(timer);
  signal.removeEventListener("abort", stop);
  // A descendant that escaped the kill could hold the pipes open for ever.
  const grace = setTimeout(() => abandon.abort(), 2_000);
  const [out, err] = await output.finally(() => clearTimeout(grace));
  signal.throwIfAborted();
  const files = { ...out.file && { stdout_file: out.file }, ...err.file && { stderr_file: err.file } };
  const answer = { stdout: out.text, stderr: err.text, exit_code: code, truncated: out.cut || err.cut, ...files };
  if (!timedOut) return answer;
  return { ...answer, stderr: `${err.text}\n[Timed out after ${limit} ms. Raise timeout_ms.]`, exit_code: TIMED_OUT };
}
