import type { ClientCapabilities } from "@modelcontextprotocol/sdk/types";
import { isObject } from "../model/json.ts";
import { introduce } from "./introduction.ts";
import { LISTS, PROTOCOL_VERSIONS } from "./manifest.static.ts";
import type { Offer } from "./offer.ts";

export interface Greeting {
  /** Absent for a notification. */
  result?: object;
  /** What the client said that it can do. */
  capabilities?: ClientCapabilities;
}

/** Answers the well-formed messages that open every connection, from data alone. Null for any other message. */
export function greet({ jsonrpc, id, method, params = {} }: Record<string, unknown>, offer: Offer): Greeting | null {
  if (jsonrpc !== "2.0" || typeof method !== "string" || !isObject(params)) return null;
  if (id === undefined) return method === "notifications/initialized" ? {} : null;
  if (typeof id !== "string" && !Number.isInteger(id)) return null;
  if (method === "ping") return { result: {} };
  if (method === "initialize") {
    const { protocolVersion: wanted, capabilities } = params;
    if (typeof wanted !== "string" || !isObject(capabilities)) return null;
    const protocolVersion = PROTOCOL_VERSIONS.includes(wanted) ? wanted : PROTOCOL_VERSIONS[0];
    return { result: { protocolVersion, ...introduce(offer) }, capabilities };
  }
  const list = LISTS[method];
  return list && offer.capabilities[list.capability] ? { result: list.result } : null;
}
