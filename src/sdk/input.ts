import { isJsonObject, parseKeepingDigits } from "../model/exact_json.ts";
import type { Tools } from "./context.ts";

/** Something that the input names, and that lives elsewhere. */
export interface InputArtifactRef {
  id: string;
  type: string;
  summary: string;
}

/** What stands under a key `artifactRef` or `artifactRefs`, at any depth. */
function referencesIn(value: unknown, key = ""): InputArtifactRef[] {
  if (Array.isArray(value)) return value.flatMap((item) => referencesIn(item, key));
  if (!isJsonObject(value) || key === "artifactContent") return [];
  if (!/^artifactRefs?$/.test(key)) return Object.entries(value).flatMap(([name, item]) => referencesIn(item, name));
  const text = (name: string): string => typeof value[name] === "string" ? value[name] : "";
  const id = text("id") || text("artifactId") || text("artifact_id");
  return id ? [{ id, type: text("type") || "Artifact", summary: text("summary") }] : [];
}

function contentsOf(result: Record<string, unknown>): unknown {
  if (typeof result.contents !== "string") return result;
  try {
    return parseKeepingDigits(result.contents);
  } catch {
    return result.contents;
  }
}

/**
 * The fields of the signal and of earlier steps' results; the signal's win. `signal` is the whole signal, and `steps`
 * lists each step as `{task_id, title, result}`.
 */
export class AgentInput {
  /** `{config}`, or `{}` if there are no fields. */
  readonly raw: { config?: Record<string, unknown> };
  readonly config: Record<string, unknown>;
  readonly #tools: Pick<Tools, "call">;

  constructor(fields: Record<string, unknown>, tools: Pick<Tools, "call">) {
    this.config = fields;
    this.raw = Object.keys(fields).length > 0 ? { config: fields } : {};
    this.#tools = tools;
    // So that they can be taken out of `ctx.input`.
    this.get = this.get.bind(this);
    this.require = this.require.bind(this);
  }

  get(): Record<string, unknown>;
  get<T = unknown>(name: string): T | undefined;
  get<T>(name: string, fallback: T): T;
  get(name?: string, fallback?: unknown): unknown {
    return name === undefined ? this.config : Object.hasOwn(this.config, name) ? this.config[name] : fallback;
  }

  /** Like `get`, but throws if there is nothing. */
  require(): Record<string, unknown>;
  require<T = unknown>(name: string): T;
  require(name?: string): unknown {
    const names = Object.keys(this.config);
    if (names.length === 0) throw new Error("This run has no input: no signal and no earlier step.");
    if (name === undefined) return this.config;
    if (names.includes(name)) return this.config[name];
    throw new Error(`The input is missing "${name}". It has: ${names.join(", ")}.`);
  }

  /** The artifacts that the field `name`, or the whole input, refers to. */
  artifactRefs(name?: string): InputArtifactRef[] {
    const found = new Map<string, InputArtifactRef>();
    for (const reference of referencesIn(name === undefined ? this.config : this.get(name))) {
      if (!found.has(reference.id)) found.set(reference.id, reference);
    }
    return [...found.values()];
  }

  /** Fetches them with the tool `get_artifact`, which an MCP server must offer. Several give a list. */
  async artifactJson<T = unknown>(name?: string): Promise<T> {
    const references = this.artifactRefs(name);
    if (references.length === 0) throw new Error(`The input${name ? ` "${name}"` : ""} refers to no artifact.`);
    const results = await Promise.all(references.map(({ id }) => this.#tools.call("get_artifact", { artifactId: id })));
    const contents = results.map(contentsOf);
    return (contents.length > 1 ? contents : contents[0]) as T;
  }
}
