import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { promisify } from "node:util";
import { createParser } from "eventsource-parser";
import type { Api } from "../operations/catalog.ts";

/** The program could not be started at all. */
export class MissingProgram extends Error {}

interface Address {
  url: string;
  token: string;
}

/** Starts the shared server unless it is running, and gives its address. */
async function locate(program: string): Promise<Address> {
  let printed: string;
  try {
    // Not from the workspace, where Windows would look for the program first.
    ({ stdout: printed } = await promisify(execFile)(program, ["serve", "--detach", "--json"], { cwd: homedir() }));
  } catch (error) {
    const { code, stderr } = error as { code?: string | number; stderr?: string };
    if (typeof code !== "string") throw new Error(`${program} did not start: ${stderr?.trim()}`);
    throw new MissingProgram(
      `Cannot run "${program}" (${code}). Install friday-dev, or set friday-dev.serverPath to its full path.`,
    );
  }
  const { url, token_file } = JSON.parse(printed) as { url: string; token_file: string };
  return { url, token: (await readFile(token_file, "utf8")).trim() };
}

/** The HTTP API of this machine's friday-dev. The first request starts its server. */
export class Server {
  #address: Promise<Address> | undefined;

  constructor(readonly program: string) {}

  /** Calls an operation. `folder` stands in for `project`. A refusal throws its message. */
  async call<Name extends keyof Api>(
    name: Name,
    input: Api[Name]["input"],
    folder?: string,
  ): Promise<Api[Name]["output"]> {
    const response = await this.#request(`/api/${name}`, folder, { method: "POST", body: JSON.stringify(input) });
    return await response.json() as Api[Name]["output"];
  }

  /** A link that signs a browser in, once. */
  async signInLink(folder?: string): Promise<string> {
    const response = await this.#request("/auth/link", folder, { method: "POST" });
    return (await response.json() as { url: string }).url;
  }

  /** Calls `onChange` once connected and then at each change. Resolves when the connection ends. */
  async watch(onChange: () => void, signal: AbortSignal): Promise<void> {
    const { body } = await this.#request("/api/events", undefined, { signal });
    const parser = createParser({ onEvent: onChange });
    try {
      for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) parser.feed(text);
    } catch {
      // A dropped connection has ended like any other.
    }
    // Another program may take over the port, and must not be sent the token.
    this.#address = undefined;
  }

  async #request(path: string, folder: string | undefined, init: RequestInit): Promise<Response> {
    let response: Response;
    try {
      const { url, token } = await (this.#address ??= locate(this.program));
      const query = folder === undefined ? "" : `?cwd=${encodeURIComponent(folder)}`;
      response = await fetch(url + path + query, { ...init, headers: { authorization: `Bearer ${token}` } });
    } catch (error) {
      this.#address = undefined;
      throw error;
    }
    if (response.ok) return response;
    throw new Error((await response.json() as { error: { message: string } }).error.message);
  }
}
