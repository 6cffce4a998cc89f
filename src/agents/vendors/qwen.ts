import { join } from "node:path";
import { clip } from "../../model/text.ts";
import type { Environment } from "../../system/environment.ts";
import { expandPath } from "../../system/home.ts";
import { readClaudeStream } from "./claude_stream.ts";
import { loginFile } from "./login.ts";
import { fieldsOf, pick, readDotenv, readSettings, variablesIn } from "./user_settings.ts";
import { type Account, GATEWAY_NAME, type Invocation, type TurnSetting, type Vendor } from "./vendor.ts";

function account(inherited: Environment): Account {
  const folder = expandPath(inherited.QWEN_HOME || "~/.qwen", inherited);
  const own = readSettings(join(folder, "settings.json"));
  const env = { ...variablesIn(own), ...readDotenv(join(folder, ".env")), ...inherited };
  const named = [...JSON.stringify(own.modelProviders ?? {}).matchAll(/"envKey":"(\w+)"/g)].map((found) => found[1]);
  // An OPENAI_API_KEY on its own is another agent's.
  const openai = env.OPENAI_BASE_URL ? ["OPENAI_(API_KEY|BASE_URL|MODEL)"] : [];
  const names = ["QWEN_(MODEL|OAUTH|USAGE_STATISTICS_ENABLED)", "DASHSCOPE_API_KEY", ...openai, ...named];
  const auth = { ...env.OPENAI_BASE_URL ? { selectedType: "openai" } : {}, ...fieldsOf(fieldsOf(own.security).auth) };
  const invoke = ({ turn, folder, resume, gateway, instructions }: TurnSetting): Invocation => ({
    args: [
      // Safe mode drops the repository's hooks and servers, and every instruction file with them.
      ...["--output-format", "stream-json", "--approval-mode", "yolo", "--safe-mode"],
      ...["--mcp-config", join(folder, "gateway.json"), "--append-system-prompt", clip(instructions, 40_000)],
      ...turn.model === null ? [] : ["--model", turn.model],
      ...resume === null ? [] : ["--resume", resume],
    ],
    env: { QWEN_HOME: folder, QWEN_RUNTIME_DIR: undefined, QWEN_CODE_NO_RELAUNCH: "true", QWEN_SANDBOX: "false" },
    files: {
      "settings.json": {
        ...pick(own, /^(\$version|model|modelProviders|codingPlan|privacy)$/),
        security: { auth },
        general: { enableAutoUpdate: false },
        memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
      },
      "gateway.json": {
        mcpServers: {
          [GATEWAY_NAME]: { httpUrl: gateway.url, headers: gateway.headers, timeout: gateway.timeoutMs, trust: true },
        },
      },
    },
  });
  const variables = pick(env, new RegExp(`^(${names.join("|")})$`));
  return { folder, variables, logins: [loginFile(join(folder, "oauth_creds.json"))], invoke };
}

export const qwen: Vendor = {
  description: "Alibaba's Qwen Code",
  program: "qwen",
  package: "@qwen-code/qwen-code",
  signIn: "Run `qwen` and sign in with /auth, or set a valid OPENAI_API_KEY with OPENAI_BASE_URL and OPENAI_MODEL.",
  folder: ".qwen",
  conversations: ["projects"],
  conversationFile: (id) => new RegExp(`^${id}\\.jsonl$`),
  instructions: { file: "QWEN.md", readsRepository: false },
  attachesMentions: true,
  account,
  reader: (transcript) => readClaudeStream(transcript, "qwen"),
};
