import ipaddr from "ipaddr.js";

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

/** Whether `url` is at one of `hosts`. An entry with no port allows every port. */
export function isAllowedHost(url: URL, hosts: string[]): boolean {
  const port = url.port || (url.protocol === "https:" ? "443" : "80");
  return hosts.some((entry) => {
    const written = ipaddr.IPv6.isValid(entry) ? `[${entry}]` : entry.replace(/^https?:\/\/|\/$/gi, "");
    return URL.parse(`http://${written}`)?.hostname === url.hostname && (/:(\d+)$/.exec(written)?.[1] ?? port) === port;
  });
}
