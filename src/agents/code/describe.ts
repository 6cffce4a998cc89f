import { join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { FridayError } from "../../model/errors.ts";
import { confine } from "../../sandbox/confine.ts";
import type { Confinement } from "../../sandbox/confinement.ts";
import { makeFolder } from "../../system/files.ts";
import { realPath } from "../../system/paths.ts";
import { spawnTree } from "../../system/process.ts";
import { checkDeclaration, type Declaration } from "./declaration.ts";
import { agentProcess, silentExit } from "./process.ts";
import { answer, LOADING_SERVICES } from "./services.ts";
import { placeOf } from "./sources.ts";
import { Wire } from "./wire.ts";

const LOAD_SECONDS = 10;

/** A file that does not finish loading. */
export class LoadTimeout extends FridayError {
  constructor(file: string) {
    const remedy = "Look for an endless loop, and move slow work into the handler.";
    super("unavailable", `${placeOf(file)}: The file did not finish loading in ${LOAD_SECONDS} seconds. ${remedy}`);
  }
}

async function ask(file: string, confinement: Confinement): Promise<unknown> {
  const { access, selfConfined, ...line } = await agentProcess(file, confinement);
  await using tree = spawnTree(await confine(line, confinement, access, { selfConfined }));
  const { promise, resolve, reject } = Promise.withResolvers<unknown>();
  const wire = new Wire(tree.write, realPath(file) ?? file);
  let stderr = "";
  const receive = async (text: string): Promise<void> => {
    const message = wire.read(text);
    if (message?.type === "declared") resolve(message.declaration);
    if (message?.type === "err") throw new FridayError("invalid", message.error);
    if (message?.type === "call") wire.send(await answer(LOADING_SERVICES, message));
  };
  tree.read({
    onStdout: (text) => void receive(text).catch(reject),
    onStderr: (text) => stderr = `${stderr}${text}\n`.slice(-2_000),
  }).then(({ code }) => reject(new FridayError("invalid", silentExit(file, { code, stderr }))), reject);
  const timer = setTimeout(() => reject(new LoadTimeout(file)), LOAD_SECONDS * 1000);
  return await promise.finally(() => clearTimeout(timer));
}

/** Loads `file`, read-only and with no repository in sight, and gives the agent that it declares, if any. */
export async function describe(settings: Settings, file: string): Promise<Declaration | null> {
  const temp = Deno.makeTempDirSync({ dir: makeFolder(settings.home.temp), prefix: "describe-" });
  const confinement: Confinement = {
    settings,
    autonomy: "read-only",
    worktree: makeFolder(join(temp, "empty")),
    gitDir: null,
    temp,
    cache: join(temp, "cache"),
    marker: crypto.randomUUID(),
  };
  try {
    const declared = await ask(file, confinement);
    return declared === null ? null : checkDeclaration(declared, file);
  } finally {
    Deno.removeSync(temp, { recursive: true });
  }
}
