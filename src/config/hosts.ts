import { join } from "node:path";
import { sha256 } from "../system/digest.ts";
import { readRecord } from "../system/files.ts";
import type { Home } from "../system/home.ts";

/** A host in the one spelling that is compared. `name` may be an address or `*.suffix`. No port means every port. */
export interface Host {
  name: string;
  port: number | null;
}

export const HOST_FORMS = "a name, an address, `*.suffix` or `host:port`; `localhost` needs its port";

const THIS_MACHINE = ["127.0.0.1", "0.0.0.0", "[::1]", "[::]", "[::ffff:7f00:1]"];

/** `name` as a resolver would take it: `0x7f.1` is `localhost`, and so is `LOCALHOST.`. Undefined if it is no host. */
export function canonicalName(name: string): string | undefined {
  if (/[\s/\\@?#]/.test(name)) return undefined;
  const found = URL.parse(`http://${/^[^[].*:|^:/.test(name) ? `[${name}]` : name}`)?.hostname.replace(/\.$/, "");
  if (found === undefined || found.length > 253 || !/^([\w-]+(\.[\w-]+)*|\[[\da-f:]+\])$/.test(found)) return undefined;
  return THIS_MACHINE.includes(found) ? "localhost" : found;
}

/** Reads an entry of `sandbox.allowHosts`. Undefined if it has none of the `HOST_FORMS`. */
export function parseHost(entry: string): Host | undefined {
  const [, wildcard = "", written = "", digits] = /^(\*\.)?(\[.*\]|[^:]+)(?::(\d+))?$/.exec(entry) ?? [];
  const [name, port] = [canonicalName(written), digits === undefined ? null : Number(digits)];
  if (name === undefined || port === 0 || Number(port) > 65535) return undefined;
  if (wildcard ? isAddress(name) : port === null && /^(localhost$|127\.[\d.]+$)/.test(name)) return undefined;
  return { name: wildcard + name, port };
}

/** Whether a canonical name is an IP address. */
export function isAddress(name: string): boolean {
  return /^(\[|[\d.]+$)/.test(name);
}

export function formatHost({ name, port }: Host): string {
  return port === null ? name : `${name}:${port}`;
}

/** The host of every `http:` and `https:` URL in `text`, with its port. */
export function hostsInText(text: string): Host[] {
  const origins = [...text.matchAll(/(https?):\/\/(?:[^\s/"'<>]*@)?(\[[\da-f:]+\]|[\w.-]+)(?::(\d+))?/gi)]
    .map(([, scheme = "", name, port]) => `${name}:${port ?? (scheme.length === 5 ? 443 : 80)}`);
  return [...new Set(origins)].flatMap((origin) => parseHost(origin) ?? []);
}

/** The file, out of every agent's reach, that holds what `friday-dev allow` has allowed in `project`. */
export function allowedHostsFile(home: Home, project: string): string {
  return join(home.root, "network", sha256(project));
}

/** The hosts that the person has allowed in `project`, which is a repository or, under `exec`, any folder. */
export function allowedHosts(home: Home, project: string): string[] {
  return readRecord(allowedHostsFile(home, project))?.split("\n").filter((line) => /^[^#]/.test(line)) ?? [];
}
