import { fileURLToPath } from "node:url";
import { messageOf } from "../../../model/errors.ts";
import { LIMITS } from "../../../model/limits.ts";
import { clip } from "../../../model/text.ts";
import type { CodeAgent } from "../../../sdk/agent.ts";
import { LlmError } from "../../../sdk/llm.ts";
import type { AgentMessage } from "../../../sdk/protocol.ts";
import { type AgentResult, ERR_REASONS } from "../../../sdk/result.ts";
import { createContext } from "./capabilities.ts";
import { Channel } from "./channel.ts";
import { OWN_FOLDER } from "./imports.ts";
import { toJson, toJsonSchema } from "./json.ts";

/** Gives the agent in `file`, or null if it has none. */
export type Loader = (file: string | null) => Promise<CodeAgent | null>;

const PLACE = /(file:\/\/\S+?):(\d+):\d+/g;

/** In place of Deno's advice to pass a flag, which an author cannot do. */
const REMEDIES: Record<string, string> = {
  net: "Use ctx.http.fetch.",
  run: 'Use ctx.tools.call("bash", { command }).',
  read: "An agent reads its worktree and its own folder, and what the config lists under sandbox.readable.",
  write: "An agent writes ctx.workspace.stateDir, and with workspace-write autonomy its worktree.",
};

function withRemedy(words: string): string {
  return words
    .replace(/, (?:run again with|specify the required permissions)[^\n]*?--allow-(\w+)[^\n]*/, (_, kind: string) => {
      return `. ${REMEDIES[kind] ?? "That takes skip-permissions-unsafe autonomy."}`;
    })
    .replace(/ or run with --(?:unstable-)?sloppy-imports/, "");
}

/** What was thrown, after the innermost place in the agent's own code. */
function crash(error: unknown, file: string | null): AgentMessage {
  const { name = "Error", stack = "" } = error instanceof Error ? error : {};
  const frames = stack.split("\n").filter((line) => !line.includes(OWN_FOLDER));
  const [, url, line] = frames.join("\n").matchAll(PLACE).next().value ?? [];
  const place = url ? `${fileURLToPath(url)}:${line}` : file;
  // Deno wraps what goes wrong in an import in a TypeError, with the place in its message.
  const words = `${name}: ${error instanceof Error ? error.message : Deno.inspect(error)}`
    .replace(/^TypeError: (?=\w*Error: )|\s+at file:\S+$/g, "");
  if (frames.length > 2) console.error("%s", withRemedy(frames.join("\n")));
  const reason = ERR_REASONS.find((reason) => error instanceof LlmError && error.reason === reason);
  return { type: "err", error: clip(withRemedy(place ? `${place}: ${words}` : words), LIMITS.result), reason };
}

function outcome(returned: unknown): AgentMessage {
  const result = returned as AgentResult | null | undefined;
  if (result?.ok === false && "error" in result) {
    const error: unknown = result.error;
    const words = typeof error === "string" || error instanceof Error ? messageOf(error) : Deno.inspect(error);
    return { type: "err", error: words, reason: result.reason };
  }
  if (result?.ok !== true || !("data" in result)) return { type: "misreturn", what: clip(Deno.inspect(returned), 200) };
  try {
    return { type: "ok", json: toJson(result.data), extras: result.extras };
  } catch (error) {
    return { type: "misreturn", what: `data that is not JSON (${messageOf(error)})` };
  }
}

function declare({ declaration }: CodeAgent): unknown {
  const { inputSchema, outputSchema } = declaration ?? {};
  return {
    ...declaration,
    inputSchema: inputSchema && toJsonSchema(inputSchema, "input"),
    outputSchema: outputSchema && toJsonSchema(outputSchema, "output"),
  };
}

/** Plays the agent's part on the wire, until the agent has answered or the host has no more to say. */
export async function serve(loader: Loader): Promise<void> {
  const channel = new Channel();
  const hungUp = channel.listen();
  const play = async (): Promise<void> => {
    const { file } = await channel.load;
    const stray = new Promise<never>((_, reject) => {
      const onStray = (event: ErrorEvent | PromiseRejectionEvent): void => {
        event.preventDefault();
        reject("reason" in event ? event.reason : event.error);
      };
      addEventListener("error", onStray);
      addEventListener("unhandledrejection", onStray);
    });
    try {
      const agent = await Promise.race([loader(file), stray]);
      channel.send({ type: "declared", declaration: agent && declare(agent) });
      const { prompt, context } = await Promise.race([channel.run, stray]);
      channel.send(outcome(await Promise.race([agent?.handler(prompt, createContext(channel, context)), stray])));
    } catch (error) {
      channel.send(crash(error, file));
    }
  };
  await Promise.race([play(), hungUp]);
}
