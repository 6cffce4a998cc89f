import { join } from "node:path";
import * as z from "zod";
import type { Profile } from "../../config/sections/agents.ts";
import { FridayError } from "../../model/errors.ts";
import { clip } from "../../model/text.ts";
import { isLimited } from "../../sandbox/network/access.ts";
import type { Environment } from "../../system/environment.ts";
import { exists } from "../../system/files.ts";
import { expandPath } from "../../system/home.ts";
import { blockingOutput } from "./blocking_output.ts";
import { readClaudeStream } from "./claude_stream.ts";
import { gatewayServers } from "./gemini.ts";
import { loginFile } from "./login.ts";
import { dotenvNames } from "./repository_files.ts";
import type { Transcript } from "./transcript.ts";
import { endpointsIn, type Fields, fieldsOf, pick, readDotenv, readSettings, variablesIn } from "./user_settings.ts";
import { type Account, type Invocation, modelFlag, type Reader, type TurnSetting, type Vendor } from "./vendor.ts";

function invoke(
  { turn, folder, resume, gateway, instructions }: TurnSetting,
  settings: Fields,
  profile: Profile,
): Invocation {
  const { worktree, autonomy } = turn.confinement;
  // Safe mode drops the repository's hooks and servers, and every instruction file. No mode drops its proxy and
  // endpoint settings, so the sandbox has to hide those.
  const configured = ["settings.json", ".env"].some((name) => exists(join(worktree, ".qwen", name)));
  if (configured && autonomy === "skip-permissions-unsafe") {
    const remedy = "Run it under workspace-write, which hides that folder, or choose another agent.";
    throw new FridayError("denied", `With no sandbox, Qwen Code would obey the repository's .qwen folder. ${remedy}`);
  }
  return {
    args: [
      ...["--output-format", "stream-json", "--approval-mode", "yolo", "--safe-mode"],
      ...["--mcp-config", join(folder, "gateway.json"), "--append-system-prompt", clip(instructions, 40_000)],
      ...modelFlag(turn),
      ...resume === null ? [] : ["--resume", resume],
    ],
    env: {
      NODE_OPTIONS: blockingOutput(profile, "QWEN_CODE_LAUNCHER_PID"),
      QWEN_HOME: folder,
      QWEN_RUNTIME_DIR: undefined,
      QWEN_CODE_NO_RELAUNCH: "true",
      QWEN_CODE_SUPPRESS_YOLO_WARNING: "1",
      QWEN_SANDBOX: "false",
      // Its telemetry would be refused, and its search could have Alibaba open any address that the model names.
      ...isLimited(turn.confinement) ? { QWEN_USAGE_STATISTICS_ENABLED: "false", WEB_SEARCH_EXTRACTOR: "false" } : {},
    },
    hosts: ["dashscope", "dashscope-intl", "coding.dashscope", "coding-intl.dashscope"].map((name) =>
      `${name}.aliyuncs.com`
    ),
    endpoints: endpointsIn(settings),
    hidden: configured ? [join(worktree, ".qwen")] : [],
    files: {
      "settings.json": {
        ...settings,
        general: { enableAutoUpdate: false },
        advanced: { excludedEnvVars: dotenvNames(worktree, ".env") },
      },
      "gateway.json": { mcpServers: gatewayServers(gateway) },
    },
  };
}

/** It retries for many minutes and says nothing, except in the conversation's file. */
const FailedRequest = z.object({
  timestamp: z.string(),
  systemPayload: z.object({ uiEvent: z.object({ error_message: z.string() }) }),
});

function reader(transcript: Transcript): Reader {
  let failures = 0;
  const stream = readClaudeStream(transcript, "qwen");
  return {
    event(line: unknown): void {
      failures = 0;
      stream.event(line);
    },
    record(line: unknown): void {
      const failed = FailedRequest.safeParse(line).data;
      if (failed === undefined || failed.timestamp < transcript.began) return;
      // Each of these stands for several tries by its HTTP client.
      transcript.retry(failed.systemPayload.uiEvent.error_message, failures += 2);
    },
  };
}

function account(inherited: Environment, profile: Profile): Account {
  const folder = expandPath(inherited.QWEN_HOME || "~/.qwen", inherited);
  const own = readSettings(join(folder, "settings.json"));
  const env = { ...variablesIn(own), ...readDotenv(join(folder, ".env")), ...inherited };
  const named = [...JSON.stringify(own.modelProviders ?? {}).matchAll(/"envKey":"(\w+)"/g)].map((found) => found[1]);
  // An OPENAI_API_KEY on its own is another agent's.
  const openai = env.OPENAI_BASE_URL ? ["OPENAI_(API_KEY|BASE_URL|MODEL)"] : [];
  const names = ["QWEN_(MODEL|OAUTH|USAGE_STATISTICS_ENABLED)", "DASHSCOPE_API_KEY", ...openai, ...named];
  const auth = { ...env.OPENAI_BASE_URL ? { selectedType: "openai" } : {}, ...fieldsOf(fieldsOf(own.security).auth) };
  const settings = { ...pick(own, /^(\$version|model|modelProviders|codingPlan|privacy)$/), security: { auth } };
  const variables = pick(env, new RegExp(`^(${names.join("|")})$`));
  return {
    folder,
    variables,
    logins: [loginFile(join(folder, "oauth_creds.json"))],
    invoke: (setting) => invoke(setting, settings, profile),
  };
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
  mention: /(?<!\\)@/g,
  account,
  reader,
};
