import type { Tool } from "@modelcontextprotocol/sdk/types";
import { FridayError } from "../model/errors.ts";
import { sha256 } from "../system/digest.ts";
import type { ToolSource } from "./source.ts";

export interface NamedTool {
  /** What an agent sees in the list. */
  name: string;
  qualified: string;
  tool: Tool;
  source: ToolSource;
  /** The name under which the tool is listed first, if this is its second. */
  aliasOf?: string;
}

/** Models take 64 characters, and vendors' programs put up to 17 in front of the gateway's names. */
const LONGEST = 47;

function qualify(server: string, tool: string, taken: Set<string>): string {
  const name = `${server}__${tool}`.replace(/[^\w-]/g, "_").replace(/^(?=[\d-])/, "_");
  if (name.length <= LONGEST && !taken.has(name)) return name;
  const digest = sha256(`${server}\0${tool}`).slice(0, 6);
  return `${name.slice(0, LONGEST - 7)}_${digest}`;
}

/** Gives every tool a name of its own: `server__tool`, or for `plain` sources the bare name, first come first served. */
export function nameTools(plain: ToolSource[], others: ToolSource[]): NamedTool[] {
  const taken = new Set<string>();
  return [...plain, ...others].flatMap((source) =>
    source.tools.map((tool) => {
      const qualified = qualify(source.name, tool.name, taken);
      const name = plain.includes(source) && !taken.has(tool.name) ? tool.name : qualified;
      taken.add(name).add(qualified);
      return { name, qualified, tool, source };
    })
  );
}

/**
 * Also lists each tool of `sources` under its bare name, if no other of them has that. Agents look for a tool in the
 * list both by its own name and by its server's.
 */
export function withBareNames(tools: NamedTool[], sources: ToolSource[]): NamedTool[] {
  const taken = new Set(tools.map(({ name }) => name));
  const byName = Map.groupBy(tools.filter(({ source }) => sources.includes(source)), ({ tool }) => tool.name);
  const aliases = [...byName].flatMap(([name, [only, other]]) => {
    return only && !other && !taken.has(name) ? { ...only, name, aliasOf: only.name } : [];
  });
  return [...tools, ...aliases];
}

/** Finds a tool by its listed name, its qualified name, or a bare name that only one server has. */
export function findTool(tools: NamedTool[], wanted: string, failures: string[]): NamedTool {
  const exact = tools.find(({ name }) => name === wanted) ??
    tools.find(({ qualified, source, tool }) => qualified === wanted || `${source.name}__${tool.name}` === wanted);
  const matches = exact ? [exact] : tools.filter(({ tool }) => tool.name === wanted);
  const names = (found: NamedTool[]): string => found.slice(0, 60).map(({ name }) => name).join(", ") || "none";
  if (matches.length > 1) {
    throw new FridayError("invalid", `Several servers offer the tool "${wanted}". Call one of: ${names(matches)}.`);
  }
  if (matches[0]) return matches[0];
  throw new FridayError(
    "not_found",
    [`No tool is named "${wanted}".`, ...failures, `Tools: ${names(tools)}.`].join(" "),
  );
}
