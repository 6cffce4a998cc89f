import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { join, parse } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FridayError } from "../model/errors.ts";
import { clip } from "../model/text.ts";
import { defined, type Environment } from "../system/environment.ts";
import type { Home } from "../system/home.ts";
import { signalProcess } from "../system/process.ts";
import { selfCommand } from "../system/self.ts";
import { type Address, findServer } from "../system/server_address.ts";

const PATIENCE_MS = 30_000;

async function waitUntil(done: () => boolean): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; !done() && Date.now() < deadline;) await sleep(20);
}

/** The shared server, started now with `flags` if none runs. It outlives this process. */
export async function ensureServer(home: Home, env: Environment, flags: string[] = []): Promise<Address> {
  const running = findServer(home);
  if (running) return running;

  const logFile = join(home.root, "server.log");
  const log = openSync(logFile, "w", 0o600);
  const { command, args } = selfCommand(["serve", ...flags]);
  // It will serve every repository, so it must not take this one for the project of a call that names none.
  const cwd = parse(home.root).root;
  const childEnv = { ...defined(env), FRIDAY_DEV_HOME: home.root };
  const child = spawn(command, args, { cwd, env: childEnv, detached: true, stdio: ["ignore", log, log] });
  closeSync(log);
  child.unref();

  await waitUntil(() => child.exitCode !== null || child.signalCode !== null || findServer(home) !== null);
  const started = findServer(home);
  if (started) return started;
  child.kill();
  const output = clip(Deno.readTextFileSync(logFile).trim(), 2_000);
  throw new FridayError("unavailable", `The server did not start. ${output || "To see why, run: friday-dev serve"}`);
}

/** Stops the shared server, and gives its address if there was one. Runs go on. */
export async function stopServer(home: Home): Promise<Address | null> {
  const running = findServer(home);
  if (!running) return null;
  const gone = (): boolean => findServer(home)?.pid !== running.pid;
  signalProcess(running.pid, "SIGTERM");
  await waitUntil(gone);
  if (!gone()) throw new FridayError("unavailable", `The server does not stop. End process ${running.pid} yourself.`);
  return running;
}
