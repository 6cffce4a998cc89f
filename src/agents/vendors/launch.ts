import { isAbsolute, join } from "node:path";
import type { Profile } from "../../config/sections/agents.ts";
import { messageOf } from "../../model/errors.ts";
import type { RunEvent } from "../../model/event.ts";
import { modelNetwork } from "../../sandbox/network/access.ts";
import { variablesFor } from "../../sandbox/variables.ts";
import { exists } from "../../system/files.ts";
import { ifPossible } from "../../system/paths.ts";
import { declaredSecrets } from "../../system/secrets.ts";
import { openGateway } from "../../toolbox/gateway.ts";
import type { Launch, Turn } from "../agent.ts";
import { instructionsFor, literalPrompt } from "./instructions.ts";
import { lendLogin, secretsIn } from "./login.ts";
import { findFiles, followLines, resetFolder, writeFiles } from "./private_folder.ts";
import type { Program } from "./program.ts";
import { Transcript } from "./transcript.ts";
import type { Account, Vendor } from "./vendor.ts";

export interface Installed {
  name: string;
  vendor: Vendor;
  profile: Profile;
  program: Program;
  account: Account;
}

/** How often logins and usage are looked at while the program is silent. */
const WATCH_MS = 1_000;

const parseLine = (line: string): unknown => line.startsWith("{") ? ifPossible(() => JSON.parse(line)) : undefined;

/** The end of a program's standard error, without the notices that it prints at every start. */
function lastWords(stderr: string): string {
  const routine = /^(warning:|YOLO mode|Ripgrep|⚠ SAFE MODE|\s+at |\s*$)/i;
  return stderr.split("\n").filter((line) => !routine.test(line)).slice(-8).join("\n");
}

/** Links the user's own skills and subagents into `folder`. Gives their paths. */
function shareExtras(userFolder: string | null, folder: string): string[] {
  if (userFolder === null || Deno.build.os === "windows") return [];
  return ["skills", "agents"].filter((name) => exists(join(userFolder, name))).map((name) => {
    Deno.symlinkSync(join(userFolder, name), join(folder, name));
    return join(userFolder, name);
  });
}

/** Prepares one turn of a vendor's program: its private folder, its gateway, its command line and its reader. */
export async function launchVendor(
  { name, vendor, profile, program, account }: Installed,
  turn: Turn,
): Promise<Launch> {
  const { confinement, board, signal, report } = turn;
  await using opened = new AsyncDisposableStack();
  const folder = join(turn.stateDir, vendor.folder);
  resetFolder(folder, vendor.conversations);
  // No copy of a key or a login outlasts the turn.
  opened.defer(() => void ifPossible(() => resetFolder(folder, vendor.conversations)));

  const filesOf = (id?: string): string[] => id === undefined ? [] : findFiles(folder, vendor.conversationFile(id));
  const resumed = filesOf(turn.session?.id).length > 0 ? turn.session : null;
  const transcript = new Transcript(turn, { name, signIn: vendor.signIn }, resumed);
  if (resumed !== turn.session) {
    transcript.say("status", "The earlier conversation was not saved, so a new one begins.");
  }

  // The program's own stream has the calls that it makes through the gateway.
  const onEvent = (event: RunEvent): void => event.type === "error" ? report.event(event) : undefined;
  const { url, token } = opened.use(await openGateway({ confinement, board, signal, onEvent }));
  const { serverMinutes, toolMinutes } = confinement.settings.config.timeouts;
  const timeoutMs = Math.ceil((serverMinutes + toolMinutes) * 60) * 1000;
  const gateway = { url, headers: { Authorization: `Bearer ${token}` }, timeoutMs };
  const instructions = instructionsFor(vendor, confinement, account.folder);
  const invocation = await account.invoke({ turn, folder, resume: resumed?.id ?? null, gateway, instructions });
  const env: Record<string, string | undefined> = {
    ...account.variables,
    ...profile.env,
    PATH: program.PATH,
    ...invocation.env,
  };
  const given = variablesFor(confinement, { env });
  for (const variable of invocation.blank ?? []) env[variable] = given[variable] ?? "";
  report.secrets([token, ...declaredSecrets(env), ...secretsIn(invocation.files)]);
  writeFiles(folder, { ...invocation.files, [vendor.instructions.file]: instructions });

  const reader = vendor.reader(transcript);
  const logins = account.logins.map((login) => lendLogin(login, folder, (found) => report.secrets(found)));
  const newRecords = followLines(() => filesOf(transcript.sessionId));
  const watch = (): void => {
    try {
      for (const level of logins) level();
      if (reader.record) { for (const line of newRecords()) reader.record(parseLine(line)); }
    } catch (error) {
      transcript.say("error", `Cannot keep up with the login or the usage of ${name}: ${messageOf(error)}`);
    }
  };
  const timer = setInterval(watch, WATCH_MS);
  opened.defer(() => {
    clearInterval(timer);
    watch();
  });

  const extraArgs = profile.args ?? [];
  const readable = [...program.readable, ...shareExtras(account.folder, folder), ...extraArgs.filter(isAbsolute)];
  const network = modelNetwork({
    hosts: invocation.hosts,
    env,
    texts: [url, ...invocation.endpoints ?? [], ...extraArgs.filter((arg) => /url\b/i.test(arg) || URL.canParse(arg))],
  });
  const resources = opened.move();
  return {
    command: program.path,
    args: [...invocation.args, ...extraArgs, ...invocation.lastArgs ?? []],
    access: { readable, writable: [folder], hidden: invocation.hidden, env, network: { ...network, surelyUsed: true } },
    start(input): void {
      input.write(literalPrompt(turn.prompt, vendor));
      input.closeInput();
    },
    stdout(line: string): void {
      const event = parseLine(line);
      if (event === undefined) transcript.say("stdout", line);
      else reader.event(event);
    },
    stderr: reader.stderr,
    exited: ({ code, stderr }) =>
      transcript.failure(lastWords(stderr) || `it ended with status ${code} and gave no result`),
    close: () => resources.disposeAsync(),
  };
}
