import type { Config } from "../config/schema.ts";
import { FridayError } from "../model/errors.ts";

/** The part of the home config that says what the server offers, and how. */
export type Offer = Omit<Config["mcp"], "servers">;
export type Capability = keyof Offer["capabilities"];

/** Refuses if the config at `file` turns off MCP, or `capability`. */
export function requireOffered(offer: Offer, file: string, capability?: Capability): void {
  const refuse = (what: string, key: string): never => {
    throw new FridayError("denied", `${what} turned off. Set ${key} to true in ${file}.`);
  };
  if (!offer.enabled) refuse("MCP is", "mcp.enabled");
  if (capability && !offer.capabilities[capability]) refuse(`MCP ${capability} are`, `mcp.capabilities.${capability}`);
}
