import { type ErrorCode, FridayError } from "../../model/errors.ts";
import type { Api } from "../../operations/catalog.ts";
import { type Stored, stored } from "../stored.ts";

export type Input<Name extends keyof Api> = Api[Name]["input"];
export type Output<Name extends keyof Api> = Api[Name]["output"];

/** The browser's own token, which ends with the server process. */
export const token = stored("token", "");

export function authorization(): HeadersInit {
  return { Authorization: `Bearer ${token.value}` };
}

/** Throws the server's refusal as a `FridayError`. */
export async function post<T>(path: string, body: unknown): Promise<T> {
  const headers = { ...authorization(), "Content-Type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) }).catch((cause) => {
    throw new FridayError("unavailable", "Cannot reach the server. Start it with: friday-dev dashboard", { cause });
  });
  if (response.ok) return response.json();
  if (response.status === 401) throw new FridayError("denied", "You are signed out. Run: friday-dev dashboard");
  const { error }: { error: { code: ErrorCode; message: string } } = await response.json();
  throw new FridayError(error.code, error.message);
}

/** Where `friday-dev dashboard` was last run in `project`. New work starts from the branch that is checked out there. */
export function folderOf(project: string): Stored<string> {
  return stored(`folder:${project}`, "");
}

/** `cwd` is the folder that the call is made from. Default: the server's own. */
export function call<Name extends keyof Api>(name: Name, input: Input<Name>, cwd = ""): Promise<Output<Name>> {
  return post(`/api/${name}${cwd && `?cwd=${encodeURIComponent(cwd)}`}`, input);
}
