import { isAddress } from "../../config/hosts.ts";
import { isInRange } from "../../system/addresses.ts";
import type { Environment } from "../../system/environment.ts";
import { isLoopback, type Target } from "./rules.ts";

const variable = (env: Environment, name: string): string | undefined => env[name] || env[name.toUpperCase()];

function isExempt(entry: string, target: Target): boolean {
  if (entry.includes("/")) return isAddress(target.name) && isInRange(target.name.replace(/[[\]]/g, ""), entry);
  const [, name = entry, port] = /^(?:\*?\.)?(\[.*\]|[^:]+)(?::(\d+))?$/.exec(entry) ?? [];
  if (port !== undefined && Number(port) !== target.port) return false;
  return ["*", target.name].includes(name) || target.name === `[${name}]` || target.name.endsWith(`.${name}`);
}

/** The URL of the person's own proxy for `target`, by the usual variables. `plain` is set for HTTP without TLS. */
export function upstreamFor(env: Environment, target: Target, plain: boolean): string | undefined {
  const names = plain ? ["http_proxy", "all_proxy"] : ["https_proxy", "all_proxy", "http_proxy"];
  const proxy = names.map((name) => variable(env, name)).find(Boolean);
  const exempt = (variable(env, "no_proxy") ?? "").toLowerCase().split(/[\s,|]+/).filter(Boolean);
  if (!proxy || isLoopback(target) || exempt.some((entry) => isExempt(entry, target))) return undefined;
  return proxy.includes("://") ? proxy : `http://${proxy}`;
}
