import * as z from "zod";
import { AUTONOMY_LEVELS } from "../model/autonomy.ts";
import type { Command } from "./fields.ts";

export const SHELLS = ["bash", "zsh", "fish"] as const;

const flag = (description: string): z.ZodType => z.boolean().optional().describe(description);
const listening = {
  port: z.int().optional().describe("The port to listen on"),
  host: z.string().optional().describe("The address to listen on. Default: loopback"),
  allow_host: z.array(z.string()).optional().describe("A further name that clients may use for this server"),
};

export const COMPLETION: Command = {
  description:
    "Print a script that completes commands in your shell. Load it from your shell's start-up file. In zsh, do so after `compinit`.",
  input: z.object({ shell: z.enum(SHELLS).describe("Your shell") }),
  command: {
    words: "completion",
    positionals: ["shell"],
    examples: [
      "completion bash >> ~/.bashrc",
      "completion zsh >> ~/.zshrc",
      "completion fish > ~/.config/fish/completions/friday-dev.fish",
    ],
  },
};

/** The commands that are not operations, described for help, completion and the reference. */
export const STANDALONE: Command[] = [
  {
    description:
      "Serve MCP to an editor or another client. Runs carry on after the client closes. `friday-dev install` sets a client up to start this.",
    input: z.object({
      transport: z.enum(["stdio", "http", "sse"]).optional().describe("Default: the config's `mcp.transport`"),
      ...listening,
    }),
    command: { words: "--mcp", examples: ["--mcp", "--mcp --transport http --port 8400"] },
  },
  {
    description:
      "Serve the dashboard, the API, MCP and triggers. Programs send the contents of the home folder's `token` file as a bearer token.",
    input: z.object({
      ...listening,
      detach: flag("Go on in the background"),
      stop: flag("Stop the running server"),
      json: flag("Print the server's address as JSON"),
    }),
    command: { words: "serve", examples: ["serve", "serve --detach", "serve --stop"] },
  },
  {
    description: "Open the dashboard in your browser. Starts the server if none is running.",
    input: z.object({ no_open: flag("Only print the address"), json: flag("Print the address as JSON") }),
    command: { words: "dashboard", examples: ["dashboard"] },
  },
  {
    description:
      "Run a code agent on this folder, with no task. Prints the result as JSON, and progress on standard error.",
    input: z.object({
      agent: z.string().describe("A code agent's id or file"),
      prompt: z.string().optional().describe("Passed on unchanged. Default: standard input"),
      autonomy: z.enum(AUTONOMY_LEVELS).optional().describe("How much the agent may do"),
    }),
    command: {
      words: "exec",
      positionals: ["agent", "prompt"],
      examples: [`exec clock '{"zone": "UTC"}'`, "exec ./agent.py < prompt.md"],
    },
  },
  {
    description: "Take runs from a hub and carry them out here. Needs `cluster.url` in the home config.",
    input: z.object({
      name: z.string().optional().describe("The name that `--worker` chooses it by. Default: this machine's"),
      slots: z.int().optional().describe("How many runs it takes at once. Default: `maxConcurrentRuns`"),
    }),
    command: { words: "worker", examples: ["worker --name gpu"] },
  },
  COMPLETION,
];
