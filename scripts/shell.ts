import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf } from "../src/model/errors.ts";
import { exists } from "../src/system/files.ts";

/** The top of the checkout. */
export const ROOT: string = dirname(dirname(fileURLToPath(import.meta.url)));

type RunOptions = Pick<Deno.CommandOptions, "cwd" | "env" | "clearEnv">;

/** Runs a program at the top of the checkout and gives its output. A failure throws, with all that it printed. */
export async function run(command: string, args: string[], options: RunOptions = {}): Promise<string> {
  const result = await new Deno.Command(command, { args, cwd: ROOT, stdin: "null", ...options }).output();
  const decoder = new TextDecoder();
  const stdout = decoder.decode(result.stdout);
  if (result.success) return stdout;
  const line = [command, ...args].join(" ");
  throw new Error(`${line} exited with status ${result.code}:\n${stdout}${decoder.decode(result.stderr)}`);
}

/** Runs the Deno that runs this script. */
export function deno(args: string[], options?: RunOptions): Promise<string> {
  return run(Deno.execPath(), args, options);
}

/** Where `command` is on PATH or in the system's own folders, which a user's PATH may leave out. */
export function which(command: string): string | undefined {
  const folders = [...(Deno.env.get("PATH") ?? "").split(delimiter), "/usr/sbin", "/sbin"];
  return folders.map((folder) => join(folder, command)).find(exists);
}

/** Every file under `folder`, sorted. */
export function filesUnder(folder: string): string[] {
  return [...Deno.readDirSync(folder)].flatMap(({ name, isDirectory }) =>
    isDirectory ? filesUnder(join(folder, name)) : [join(folder, name)]
  ).sort();
}

/** Removes `path` and all under it, if it exists. */
export function remove(path: string): void {
  if (exists(path)) Deno.removeSync(path, { recursive: true });
}

/** A new temporary folder, removed on disposal. */
export function scratchFolder(): { path: string } & Disposable {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "friday-" }));
  return { path, [Symbol.dispose]: () => remove(path) };
}

/** Runs a script's body. A failure prints its message, without a stack, and exits with status 1. */
export async function main(body: () => Promise<void>): Promise<void> {
  try {
    await body();
  } catch (error) {
    console.error(messageOf(error));
    Deno.exit(1);
  }
}
