import type { LookupAddress } from "node:dns";
import type { LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";
import { ifPossible } from "./paths.ts";

/** Whether an IP address is on the public internet. Loopback, private, link-local and all special ranges are not. */
export function isPublicAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  if (parsed instanceof ipaddr.IPv4) return parsed.range() === "unicast";
  // An IPv6-only network reaches every IPv4 address through this prefix.
  if (parsed.match(ipaddr.IPv6.parseCIDR("64:ff9b::/96"))) {
    return isPublicAddress(parsed.toByteArray().slice(12).join("."));
  }
  return parsed.range() === "unicast" && parsed.match(ipaddr.IPv6.parseCIDR("2000::/3"));
}

/** From the outside in. `local` is this machine's loopback, and what only it can reach, such as a cloud's metadata. */
export const ADDRESS_KINDS = ["public", "private", "local"] as const;
export type AddressKind = typeof ADDRESS_KINDS[number];

/** Clouds' metadata services that are not at a link-local address. */
const METADATA = ["100.100.100.200/32", "168.63.129.16/32", "192.0.0.192/32", "fd00:ec2::/32", "fd20:ce::254/128"];
const PRIVATE_RANGES = ["private", "uniqueLocal", "carrierGradeNat", "reserved", "benchmarking"];

export function kindOfAddress(address: string): AddressKind {
  const parsed = ipaddr.process(address);
  if (METADATA.some((range) => isInRange(address, range))) return "local";
  if (!isPublicAddress(address)) return PRIVATE_RANGES.includes(parsed.range()) ? "private" : "local";
  // At its own public address, this machine is reached from behind its firewall.
  const own = ifPossible(() => Deno.networkInterfaces())?.filter(({ name }) => !/^lo\b/.test(name));
  return own?.some((card) => card.address === parsed.toString()) ? "private" : "public";
}

/** Whether `address` is in a range such as `10.0.0.0/8`. False if either is malformed. */
export function isInRange(address: string, range: string): boolean {
  return ifPossible(() => ipaddr.process(address).match(ipaddr.parseCIDR(range))) ?? false;
}

/** A resolver that gives only `addresses`, which were checked: a second lookup could give others. */
export function pinnedLookup(addresses: LookupAddress[]): LookupFunction {
  return (_host, { all }, done) =>
    queueMicrotask(() => all ? done(null, addresses) : done(null, addresses[0]?.address ?? "", addresses[0]?.family));
}

/** Whether `url` is at one of `hosts`. An entry with no port allows every port. */
export function isAllowedHost(url: URL, hosts: string[]): boolean {
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return hosts.some((entry) => {
    const written = ipaddr.IPv6.isValid(entry) ? `[${entry}]` : entry.replace(/^https?:\/\/|\/$/gi, "");
    return URL.parse(`http://${written}`)?.hostname === url.hostname && (/:(\d+)$/.exec(written)?.[1] ?? port) === port;
  });
}
