import { basename, dirname, extname, join, parse } from "node:path";
import { entriesOf, isFile, realPath, textOf } from "../../system/paths.ts";

/** The name of the agent that is built in. It stands where a file's path would. */
export const FRIDAY = "friday";

export const SOURCE = /\.(ts|mts|js|mjs|py)$/i;
/** Hidden and private names, installed packages, tests and type declarations. */
export const NO_AGENT = /^[._]|^(node_modules|venv|friday_agent_sdk)$|^test_|[._]test\.\w+$|\.d\.ts$/i;

export function isPython(file: string): boolean {
  return extname(file).toLowerCase() === ".py";
}

/** The files to run for `path`: itself, or a folder's `agent.ts` and `agent.py`. */
export function entryFiles(path: string): string[] {
  const files = isFile(path) ? [path] : ["agent.ts", "agent.py"].map((name) => join(path, name)).filter(isFile);
  return files.filter((file) => SOURCE.test(file));
}

/** The files in an `agents` folder that may declare an agent. */
export function candidatesIn(folder: string): string[] {
  return entriesOf(folder).filter((path) => !NO_AGENT.test(basename(path))).sort().flatMap(entryFiles);
}

/** The id that the agent in `file` most likely has. */
export function likelyId(file: string): string {
  const { name, dir } = parse(file);
  return name === "agent" ? basename(dir) : name;
}

/** `file`, with the line on which it declares its agent. */
export function placeOf(file: string): string {
  const index = (textOf(file) ?? "").split("\n").findIndex((line) => /^(?!\s*(#|\/\/|\*)).*\bagent\(/.test(line));
  return index < 0 ? file : `${file}:${index + 1}`;
}

/** What the agent in `file` needs to read: the folder around it, unless that holds one of `secret`. */
export function sourcePaths(file: string, secret: (folder: string) => boolean): string[] {
  const target = realPath(file) ?? file;
  const folder = dirname(target);
  const shared = basename(dirname(folder)) === "agents" ? dirname(folder) : folder;
  return secret(shared) ? entriesOf(folder).filter((path) => SOURCE.test(path)) : [shared];
}
