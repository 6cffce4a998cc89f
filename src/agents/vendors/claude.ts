import { join } from "node:path";
import type { Profile } from "../../config/sections/agents.ts";
import { isLimited } from "../../sandbox/network/access.ts";
import type { Environment } from "../../system/environment.ts";
import { expandPath, userHome } from "../../system/home.ts";
import { readClaudeStream } from "./claude_stream.ts";
import { keychainLogin } from "./keychain.ts";
import { loginFile } from "./login.ts";
import { type Fields, fieldsOf, pick, readSettings, variablesIn, vertexHosts } from "./user_settings.ts";
import { type Account, GATEWAY_NAME, type Invocation, modelFlag, type TurnSetting, type Vendor } from "./vendor.ts";

/** The sandbox sets the limits, so within it the program need not ask. */
const TOOLS = `Bash,Read,Edit,Write,NotebookEdit,WebFetch,WebSearch,Skill,mcp__${GATEWAY_NAME}`;
const OWN_VARIABLES =
  /^(ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_TOKEN|(USE|SKIP|MAX|DISABLE|CLIENT)_\w+|SUBAGENT_MODEL|EFFORT_LEVEL)|DISABLE_(TELEMETRY|ERROR_REPORTING|PROMPT_CACHING)|API_TIMEOUT_MS|MAX_THINKING_TOKENS|AWS_(REGION|BEARER_TOKEN_BEDROCK)|CLOUD_ML_REGION|HTTPS?_PROXY)$/;
const OWN_SETTINGS = /^(model|effortLevel|alwaysThinkingEnabled|language|apiKeyHelper|forceLogin\w+)$/;

/** Tools that act on the user's claude.ai account: its cloud routines, with their connectors, its pages and devices. */
const ACCOUNT_TOOLS = "RemoteTrigger,PushNotification,Artifact,DesignSync,SendUserFile";

function hostsFor(env: Environment): string[] {
  const region = env.AWS_REGION ?? "us-east-1";
  if (env.CLAUDE_CODE_USE_BEDROCK) {
    return ["bedrock-runtime", "bedrock", "sts"].map((name) => `${name}.${region}.amazonaws.com`);
  }
  if (env.CLAUDE_CODE_USE_VERTEX) return vertexHosts(env.CLOUD_ML_REGION ?? "us-east5");
  if (env.ANTHROPIC_FOUNDRY_RESOURCE) return [`${env.ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com`];
  return ["api.anthropic.com", "platform.claude.com"];
}

/** Claude Code's command line, for any endpoint. */
export function invokeClaude({ turn, folder, resume, gateway }: TurnSetting, settings: Fields): Invocation {
  const { autonomy, temp } = turn.confinement;
  // It refuses to skip its permission checks as root.
  const skips = autonomy === "skip-permissions-unsafe" && Deno.uid() !== 0;
  return {
    args: [
      ...["-p", "--output-format", "stream-json", "--verbose"],
      ...skips ? ["--dangerously-skip-permissions"] : ["--permission-mode", "acceptEdits", "--allowedTools", TOOLS],
      // The repository's settings could run hooks and servers, and send the key elsewhere.
      ...["--mcp-config", join(folder, "gateway.json"), "--strict-mcp-config", "--setting-sources", "user"],
      `--disallowedTools=${ACCOUNT_TOOLS}`,
      ...modelFlag(turn),
      ...resume === null ? [] : ["--resume", resume],
    ],
    env: {
      CLAUDE_CONFIG_DIR: folder,
      CLAUDE_CODE_TMPDIR: temp,
      DISABLE_AUTOUPDATER: "1",
      ENABLE_CLAUDEAI_MCP_SERVERS: "false", // The connectors of the user's account.
      // Its telemetry would be refused, and reported as a host that the run needs.
      ...isLimited(turn.confinement) ? { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" } : {},
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1", // Else it could give its result while a subagent still works.
      MCP_TIMEOUT: String(gateway.timeoutMs),
      MCP_TOOL_TIMEOUT: String(gateway.timeoutMs),
    },
    files: {
      "settings.json": settings,
      "gateway.json": { mcpServers: { [GATEWAY_NAME]: { type: "http", url: gateway.url, headers: gateway.headers } } },
    },
    hosts: [],
  };
}

function account(env: Environment, profile: Profile): Account {
  const folder = expandPath(env.CLAUDE_CONFIG_DIR || "~/.claude", env);
  const own = readSettings(join(folder, "settings.json"));
  const settings = { ...pick(own, OWN_SETTINGS), permissions: pick(fieldsOf(own.permissions), /^deny$/) };
  const file = loginFile(join(folder, ".credentials.json"), /^claudeAiOauth$/);
  const inKeychain = Deno.build.os === "darwin" && !env.CLAUDE_CONFIG_DIR;
  const chosen = pick({ ...env, ...variablesIn(own) }, OWN_VARIABLES);
  return {
    folder,
    variables: chosen,
    logins: [inKeychain ? keychainLogin("Claude Code-credentials", file) : file],
    invoke(setting: TurnSetting): Invocation {
      const { args, env: variables, files } = invokeClaude(setting, settings);
      const state = readSettings(join(env.CLAUDE_CONFIG_DIR ? folder : userHome(env), ".claude.json"));
      // It gives its cost only when it ends, so it has to keep to the cap by itself.
      const cap = setting.turn.confinement.settings.config.budget.run.costUsd;
      return {
        args: [...args, ...cap === undefined ? [] : ["--max-budget-usd", String(cap)]],
        env: variables,
        files: { ...files, ".claude.json": pick(state, /^(primaryApiKey|oauthAccount)$/) },
        hosts: hostsFor({ ...chosen, ...profile.env }),
      };
    },
  };
}

export const claude: Vendor = {
  description: "Claude Code",
  program: "claude",
  package: "@anthropic-ai/claude-code",
  signIn: "Log in with `claude auth login`, or set a valid ANTHROPIC_API_KEY.",
  folder: ".claude",
  conversations: ["projects"],
  conversationFile: (id) => new RegExp(`^${id}\\.jsonl$`),
  instructions: { file: "CLAUDE.md", readsRepository: false },
  mention: /(?<![\w\\])@/g,
  account,
  reader: (transcript) => readClaudeStream(transcript, "claude"),
};
