import type { CheckResult } from "../model/run.ts";
import { Tail } from "../model/tail.ts";
import { confine } from "../sandbox/confine.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { setupNetwork } from "../sandbox/network/access.ts";
import { setupCache, shareCache } from "../sandbox/setup_cache.ts";
import { runCommand, shellCommand } from "../system/command.ts";
import { announce, emit, type Sink } from "./events.ts";
import { RunFailure } from "./failure.ts";

export interface ScriptOptions extends Sink {
  confinement: Confinement;
  signal?: AbortSignal;
}

export interface SetupOptions extends ScriptOptions {
  /** Whether the checkout holds a commit that the person already has. Only then does `setup` get the open internet. */
  personsCommit?: boolean;
}

const OUTPUT_LENGTH = 8_000;

/** Runs one of the project's commands in the sandbox: it may run scripts that an agent wrote. */
async function runScript(
  type: "setup" | "check",
  command: string,
  options: SetupOptions,
): Promise<{ code: number | null; output: string }> {
  const { confinement, signal, masker } = options;
  const { commandMinutes } = confinement.settings.config.timeouts;
  const output = new Tail(OUTPUT_LENGTH);
  const onLine = (text: string): void => {
    output.add(masker.text(text));
    emit(options, { type, text });
  };
  announce(options, `Running ${type}: ${command}`);
  const open = type === "setup" && options.personsCommit;
  const access = open ? { network: setupNetwork(command), cache: setupCache(confinement) } : {};
  const spawn = await confine(shellCommand(command), confinement, { env: { CI: "true" }, ...access });
  const timeoutMs = commandMinutes * 60_000;
  const { code, timedOut } = await runCommand(spawn, {
    signal,
    timeoutMs,
    onStdout: onLine,
    onStderr: onLine,
    plainOutput: true,
  });
  if (code === 0 && access.cache !== undefined) await shareCache(access.cache, confinement, signal);
  signal?.throwIfAborted();
  if (timedOut) onLine(`Stopped after ${commandMinutes} minutes (timeouts.commandMinutes).`);
  return { code, output: output.text };
}

/** Runs the project's `setup`. A failure throws, with its output. */
export async function runSetup(command: string, options: SetupOptions): Promise<void> {
  const { code, output } = await runScript("setup", command, options);
  if (code === 0) return;
  const cause = `The setup command \`${command}\` failed${code === null ? "" : ` with status ${code}`}.`;
  throw new RunFailure("setup_failed", `${cause} Fix it, or "setup" in the config, and try again.\n${output}`);
}

/** Runs the project's `check` on the worktree, which holds `commit`. */
export async function runCheck(command: string, commit: string, options: ScriptOptions): Promise<CheckResult> {
  const { code, output } = await runScript("check", command, options);
  announce(options, `The check ${code === 0 ? "passed" : "failed"} on ${commit.slice(0, 12)}.`);
  return { command: options.masker.text(command), passed: code === 0, exit_code: code, commit, output, attempts: 1 };
}
