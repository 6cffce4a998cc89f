import { join } from "node:path";
import type { Profile } from "../../config/sections/agents.ts";
import { FridayError, messageOf } from "../../model/errors.ts";
import { isLimited } from "../../sandbox/network/access.ts";
import type { Environment } from "../../system/environment.ts";
import { exists } from "../../system/files.ts";
import { expandPath } from "../../system/home.ts";
import { readCodexStream } from "./codex_stream.ts";
import { loginFile, secretsIn } from "./login.ts";
import { endpointsIn, type Fields, fieldsOf, pick, readDotenv, readText } from "./user_settings.ts";
import { type Account, GATEWAY_NAME, type Invocation, modelFlag, type TurnSetting, type Vendor } from "./vendor.ts";

const OWN_SETTINGS =
  /^(model(_provider|_reasoning_\w+|_verbosity|_context_window|_auto_compact_\w+)?|\w+_base_url|forced_\w+|oss_provider|service_tier|personality|web_search|developer_instructions|project_doc_\w+)$/;

/** Where the providers that it has built in for local models listen. */
function localModels({ model_provider, oss_provider }: Fields, { args = [] }: Profile): string[] {
  const named = [model_provider, ...args, args.includes("--oss") ? oss_provider ?? "ollama" : ""].join(" ");
  return Object.entries({ ollama: 11434, lmstudio: 1234 })
    .flatMap(([name, port]) => named.includes(name) ? [`http://localhost:${port}`] : []);
}

async function invoke(
  setting: TurnSetting,
  own: { folder: string; env: Environment; profile: Profile },
): Promise<Invocation> {
  const { turn, folder, resume, gateway } = setting;
  const toml = await import("@decimalturn/toml-patch");
  const path = join(own.folder, "config.toml");
  let config: Fields;
  try {
    config = fieldsOf(toml.parse(readText(path)));
  } catch (cause) {
    const problem = messageOf(cause).split("\n")[0];
    throw new FridayError("invalid", `Cannot read ${path}: ${problem} Correct the file.`, { cause });
  }
  // The program ignores OPENAI_BASE_URL. In a profile it is clearly meant for this agent.
  const base_url = own.profile.env?.OPENAI_BASE_URL;
  const endpoint = { name: "OPENAI_BASE_URL", base_url, env_key: "OPENAI_API_KEY", wire_api: "responses" };
  const chosen = base_url ? { model_provider: "profile", model_providers: { profile: endpoint } } : config;
  // Other providers come with other keys.
  const providers = Object.entries(fieldsOf(chosen.model_providers)).filter(([name]) => {
    return name === chosen.model_provider || own.profile.args?.some((arg) => arg.includes(name));
  });
  turn.report.secrets(secretsIn(providers));
  const named = providers.map(([, provider]) => fieldsOf(provider))
    .flatMap(({ env_key, env_http_headers }) => [env_key, ...Object.values(fieldsOf(env_http_headers))]);
  const seconds = gateway.timeoutMs / 1000;
  const server = {
    url: gateway.url,
    http_headers: gateway.headers,
    startup_timeout_sec: seconds,
    tool_timeout_sec: seconds,
  };
  const settings = {
    ...pick({ ...config, ...chosen }, OWN_SETTINGS),
    // With its own sandbox off, even a cached search turns live, and has its maker open any address that the model names.
    ...isLimited(turn.confinement) && config.web_search !== "live" ? { web_search: "disabled" } : {},
    check_for_update_on_startup: false,
    analytics: { enabled: false }, // It would linger to send them.
    cli_auth_credentials_store: "file",
    allow_login_shell: false, // /etc/profile would reset PATH, and lose the user's toolchains.
    // Apps are the connectors of the user's ChatGPT account, such as mail.
    features: { apps: false, plugins: false, unbounded_connection_retries: false },
    model_providers: Object.fromEntries(providers),
    mcp_servers: { [GATEWAY_NAME]: { ...server, required: true, default_tools_approval_mode: "approve" } },
    projects: { [turn.confinement.worktree]: { trust_level: "untrusted" } },
  };
  return {
    // Its own sandbox cannot start inside ours.
    args: ["exec", "--json", "--dangerously-bypass-approvals-and-sandbox", "--skip-git-repo-check"],
    lastArgs: [
      ...modelFlag(turn),
      ...resume === null ? [] : ["resume", resume],
      "-",
    ],
    env: {
      ...Object.fromEntries(Object.entries(own.env).filter(([name]) => named.includes(name))),
      CODEX_HOME: folder,
    },
    files: { "config.toml": toml.stringify(settings) },
    hosts: ["api.openai.com", "chatgpt.com", "auth.openai.com"],
    endpoints: [...endpointsIn(settings), ...localModels({ ...config, ...chosen }, own.profile)],
  };
}

function account(inherited: Environment, profile: Profile): Account {
  const folder = expandPath(inherited.CODEX_HOME || "~/.codex", inherited);
  const env = { ...readDotenv(join(folder, ".env")), ...inherited };
  const login = join(folder, "auth.json");
  const key = env.CODEX_API_KEY ?? (exists(login) ? profile.env : env)?.OPENAI_API_KEY;
  return {
    folder,
    variables: { CODEX_API_KEY: key, ...pick(env, /^(OPENAI_(ORGANIZATION|PROJECT)|CODEX_CA_CERTIFICATE)$/) },
    logins: [loginFile(login)],
    invoke: (setting) => invoke(setting, { folder, env, profile }),
  };
}

export const codex: Vendor = {
  description: "OpenAI's Codex",
  program: "codex",
  package: "@openai/codex",
  signIn: "Log in with `codex login`, or set a valid OPENAI_API_KEY.",
  folder: ".codex",
  conversations: ["sessions"],
  conversationFile: (id) => new RegExp(`${id}.*\\.jsonl$`),
  instructions: { file: "AGENTS.md", readsRepository: false },
  mention: null,
  account,
  reader: readCodexStream,
};
