import { hostname } from "node:os";
import { join } from "node:path";
import type { KvEntry } from "@nats-io/kv";
import { type Autonomy, exceeds } from "../model/autonomy.ts";
import { FridayError } from "../model/errors.ts";
import { VERSION } from "../model/version.ts";
import { replaceFile, unlessMissing } from "../system/files.ts";
import type { Home } from "../system/home.ts";
import { lockFile } from "../system/lock.ts";
import { type Link, PRESENCE } from "./link.ts";
import { Presence, PROTOCOL } from "./protocol.ts";

export type Role = "hub" | "worker";
export type Identity = Pick<Presence, "protocol" | "version" | "host" | "machine">;
export type Abilities = Pick<Presence, "agents" | "unconfinedOnly" | "maxAutonomy">;

/** Who this process is. `machine` stands for its home folder, and so for its store. */
export async function readIdentity(home: Home): Promise<Identity> {
  using _lock = await lockFile(join(home.locks, "machine-id"));
  const path = join(home.root, "machine-id");
  let machine = unlessMissing(() => Deno.readTextFileSync(path));
  if (!machine) replaceFile(path, machine = crypto.randomUUID());
  return { protocol: PROTOCOL, version: VERSION, host: hostname(), machine };
}

/** Null for one that has left, and for anything unreadable. */
export function parsePresence(entry: KvEntry | null): Presence | null {
  try {
    return entry?.operation === "PUT" ? Presence.parse(entry.json()) : null;
  } catch {
    return null;
  }
}

export function nameOf(entry: KvEntry): string {
  return entry.key.slice(entry.key.indexOf(".") + 1);
}

/** Those of `role` that are there now, by name. */
export async function listPresent({ manager, presence }: Link, role: Role): Promise<Map<string, Presence>> {
  // The client's own listings can wait for ever when an entry is replaced while they read.
  const prefix = `$KV.${PRESENCE}.`;
  const { state } = await manager.streams.info(`KV_${PRESENCE}`, { subjects_filter: `${prefix}${role}.*` });
  const entries = await Promise.all(
    Object.keys(state.subjects ?? {}).map((it) => presence.get(it.slice(prefix.length))),
  );
  return new Map(entries.flatMap((entry) => {
    const found = parsePresence(entry);
    return entry && found ? [[nameOf(entry), found]] : [];
  }));
}

/** Refuses to go by a name that another machine is using. */
export async function requireFreeName(
  link: Link,
  { key, self, remedy }: { key: string; self: Identity; remedy: string },
): Promise<void> {
  const other = parsePresence(await link.presence.get(key));
  if (!other || (other.machine === self.machine && other.host === self.host)) return;
  throw new FridayError("conflict", `The ${key.replace(".", " ")} is already running, on ${other.host}. ${remedy}`);
}

/** Why `other` cannot work with this program. Null if it can. */
export function mismatch(other: Presence): string | null {
  if (other.protocol === PROTOCOL) return null;
  return `it speaks ${other.protocol} (friday-dev ${other.version}) and this machine speaks ${PROTOCOL} ` +
    `(friday-dev ${VERSION}). Install the same version on both`;
}

/** Why a worker cannot run `agent` at `autonomy`. Null if it can. */
export function inability(
  { agents, unconfinedOnly, maxAutonomy }: Abilities,
  { agent, autonomy }: { agent: string; autonomy: Autonomy },
): string | null {
  const name = agents.find((name) => name.toLowerCase() === agent.toLowerCase());
  if (name === undefined) return `it has no agent "${agent}" ready (it has: ${agents.join(", ") || "none"})`;
  if (exceeds(autonomy, maxAutonomy)) return `its maxAutonomy is ${maxAutonomy}`;
  const confined = autonomy !== "skip-permissions-unsafe";
  return confined && unconfinedOnly.includes(name) ? "its sandbox does not work (run `friday-dev doctor` there)" : null;
}
