import { join } from "node:path";
import * as z from "zod";
import type { Settings } from "../../config/settings.ts";
import { PROJECT_FOLDER } from "../../config/trust.ts";
import { messageOf } from "../../model/errors.ts";
import { clip } from "../../model/text.ts";
import { VERSION } from "../../model/version.ts";
import { sha256 } from "../../system/digest.ts";
import { replaceFile } from "../../system/files.ts";
import { ifPossible } from "../../system/paths.ts";
import { isVendor } from "../vendors/names.ts";
import { type Declaration, DeclarationSchema } from "./declaration.ts";
import { describe, LoadTimeout } from "./describe.ts";
import { fingerprint } from "./fingerprint.ts";
import { candidatesIn, FRIDAY, likelyId, placeOf } from "./sources.ts";

/** A file in an `agents` folder that is an agent, or was meant as one. */
export interface Discovered {
  file: string;
  declaration: Declaration | null;
  problem: string | null;
  untrusted?: true;
}

interface Candidate {
  file: string;
  folder: string;
}

const LOADS_AT_ONCE = 4;
/** A time-out may come from a busy machine, but asking each time would hold up every agent that is `wanted`. */
const RETRY_TIMEOUT_MS = 10 * 60_000;

const Remembered = z.object({
  key: z.string(),
  declaration: DeclarationSchema.nullable(),
  problem: z.string().nullable(),
  until: z.number().optional(),
});

/** Loads `file` only if it changed. A failure is tried again, since the remedy may lie outside the file. */
async function examine(settings: Settings, { file, folder }: Candidate, wanted?: string): Promise<Discovered> {
  const name = sha256(file).slice(0, 32);
  const note = join(settings.home.cache, "declarations", `${name}.json`);
  const key = `${VERSION} ${fingerprint(file, folder)}`;
  const known = ifPossible(() => Remembered.parse(JSON.parse(Deno.readTextFileSync(note))));
  const stale = known?.until !== undefined && (Date.now() > known.until || likelyId(file) === wanted);
  if (known?.key === key && !stale) return { ...known, file };
  try {
    const found = { declaration: await describe(settings, file), problem: null };
    replaceFile(note, JSON.stringify({ key, ...found }));
    return { file, ...found };
  } catch (error) {
    const found = { declaration: null, problem: clip(messageOf(error), 4_000) };
    if (error instanceof LoadTimeout) {
      replaceFile(note, JSON.stringify({ key, ...found, until: Date.now() + RETRY_TIMEOUT_MS }));
    }
    return { file, ...found };
  }
}

function clash({ file, declaration }: Discovered, all: Discovered[], { config }: Settings): string | null {
  if (declaration === null) return null;
  const { id } = declaration;
  if (id === FRIDAY || isVendor(id) || config.agents[id]?.command !== undefined) {
    return `${placeOf(file)}: The id "${id}" belongs to a built-in or configured agent. Choose another.`;
  }
  const twins = all.filter((other) => other.file !== file && other.declaration?.id === id);
  if (twins.length === 0) return null;
  const places = twins.map((twin) => placeOf(twin.file)).join(" and ");
  return `${placeOf(file)}: Duplicate id "${id}": ${places} has it too. Give each agent its own.`;
}

/** The project's `agents` folder, if there is a project. */
function projectAgents({ repository, home }: Settings): string | null {
  const folder = repository === null ? null : join(repository, PROJECT_FOLDER, "agents");
  return folder === home.agents ? null : folder;
}

async function survey(settings: Settings, wanted?: string): Promise<Discovered[]> {
  const project = projectAgents(settings);
  const folders = [settings.home.agents, ...project !== null && settings.trusted ? [project] : []];
  const waiting = folders.flatMap((folder) => candidatesIn(folder).map((file) => ({ file, folder }))).entries();
  const examined: Discovered[] = [];
  await Promise.all(Array.from({ length: LOADS_AT_ONCE }, async () => {
    for (const [index, candidate] of waiting) examined[index] = await examine(settings, candidate, wanted);
  }));
  const untrusted = project === null || settings.trusted ? [] : candidatesIn(project);
  return [
    ...examined.map((found) => ({ ...found, problem: found.problem ?? clash(found, examined, settings) }))
      .filter(({ declaration, problem }) => declaration !== null || problem !== null),
    ...untrusted.map((file) => ({
      file,
      declaration: null,
      untrusted: true as const,
      problem:
        `${file}: The project is not trusted as it stands. Read its .friday-dev folder, then run "friday-dev trust".`,
    })),
  ];
}

/** Listing asks about every agent at once, and each question would load the faulty files again. */
const underWay = new WeakMap<Settings, Promise<Discovered[]>>();

/** The agents of the home and of the project. The files of a project that is not trusted are named, never loaded. */
export function discover(settings: Settings, wanted?: string): Promise<Discovered[]> {
  const result = underWay.get(settings) ?? survey(settings, wanted).finally(() => underWay.delete(settings));
  underWay.set(settings, result);
  return result;
}
