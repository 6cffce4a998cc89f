import { join } from "node:path";
import * as z from "zod";
import { VERSION } from "../model/version.ts";
import { replaceFile, unlessMissing } from "./files.ts";
import type { Home } from "./home.ts";
import { identify, livePid } from "./identity.ts";

const ServerFile = z.object({ url: z.url(), identity: z.string(), version: z.string() });

/** A running server. */
export interface Address {
  url: string;
  pid: number;
  version: string;
}

const fileOf = (home: Home): string => join(home.root, "server.json");

function readServerFile(home: Home): z.output<typeof ServerFile> | undefined {
  const text = unlessMissing(() => Deno.readTextFileSync(fileOf(home)));
  try {
    return ServerFile.parse(JSON.parse(text ?? ""));
  } catch {
    return undefined;
  }
}

/** The shared server, if it runs. Its process is asked after, not its port: another program may hold that by now. */
export function findServer(home: Home): Address | null {
  const record = readServerFile(home);
  const pid = livePid(record?.identity ?? null);
  return record && pid !== null ? { url: record.url, pid, version: record.version } : null;
}

export function portOf(url: string): number {
  return Number(new URL(url).port || 80);
}

/** The port that the shared server had last, where its clients will look again. */
export function lastPort(home: Home): number | undefined {
  const record = readServerFile(home);
  return record && portOf(record.url);
}

/** Makes this process the shared server. */
export function publishAddress(home: Home, url: string): void {
  replaceFile(fileOf(home), JSON.stringify({ url, identity: identify(Deno.pid), version: VERSION }));
}
