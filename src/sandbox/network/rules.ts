import { type Host, isAddress, parseHost } from "../../config/hosts.ts";
import type { AddressKind } from "../../system/addresses.ts";

/** A host that a run may reach. Its name may also be `*`, for every host. */
export interface Rule extends Host {
  /** The innermost kind of address at which it may be. */
  reach: AddressKind;
  /** Set for a package source, which goes through the package managers' own proxy if no variable names one. */
  packages?: boolean;
}

/** Where a connection is to go. */
export interface Target extends Host {
  port: number;
}

/** Names that no public DNS can answer, so that no stranger can point one at the person's network. */
const PRIVATE_NAME = /^[^.]+$|\.(internal|local|lan|home|corp|home\.arpa)$/;

export function matches({ name, port }: Host, target: Target): boolean {
  if (port !== null && port !== target.port) return false;
  return name === target.name || (name.startsWith("*") && target.name.endsWith(name.slice(1)));
}

/** The rules for hosts that the person has listed. An address means what it says, but a name may be a stranger's. */
export function listedRules(entries: string[]): Rule[] {
  return entries.flatMap((entry) => parseHost(entry) ?? []).map(({ name, port }) => {
    const exact = isAddress(name) || name === "localhost";
    return { name, port, reach: exact ? "local" : PRIVATE_NAME.test(name) ? "private" : "public" };
  });
}

export function isLoopback({ name }: Host): boolean {
  return name === "localhost" || (isAddress(name) && name.startsWith("127."));
}
