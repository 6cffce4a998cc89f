import { join } from "node:path";
import { FridayError } from "../model/errors.ts";
import { VERSION } from "../model/version.ts";
import type { Environment } from "../system/environment.ts";
import { replaceFile } from "../system/files.ts";
import type { Home } from "../system/home.ts";
import { DEFAULT_OFFER } from "./manifest.static.ts";
import type { Offer } from "./offer.ts";

/** For steps that only save time: the slow way still works if one fails. */
function attempt<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

async function parseOffer(home: Home, env: Environment): Promise<Offer | null> {
  const { loadSettings } = await import("../config/load.ts");
  try {
    const { servers: _servers, ...offer } = loadSettings(home, env, null).config.mcp;
    return offer;
  } catch (error) {
    if (error instanceof FridayError) return null;
    throw error;
  }
}

/**
 * What a starting server announces. The config's parser costs as much as the rest of start-up, so it loads only for a
 * config that could matter and has changed. A broken config gets the default here, and then its error in every call,
 * where the person sees it.
 */
export async function readOffer(home: Home, env: Environment): Promise<Offer> {
  const read = (): string => attempt(() => Deno.readTextFileSync(home.config)) ?? "";
  const text = read();
  // A NUL means UTF-16 and a `\u` could spell any name, so neither kind of text can be searched.
  if (["\0", "\\u"].some((mark) => text.includes(mark))) return await parseOffer(home, env) ?? DEFAULT_OFFER;
  if (!Object.keys(DEFAULT_OFFER).some((key) => text.includes(key))) return DEFAULT_OFFER;

  const variables = Object.entries(env).filter(([name]) => text.includes(name)).sort();
  const { sha256 } = await import("../system/digest.ts");
  const source = sha256(JSON.stringify([VERSION, text, variables]));
  const file = join(home.cache, "offer.json");
  const last = attempt((): { source: string; offer: Offer } => JSON.parse(Deno.readTextFileSync(file)));
  if (last?.source === source) return last.offer;

  const offer = await parseOffer(home, env);
  if (offer && read() === text) attempt(() => replaceFile(file, JSON.stringify({ source, offer })));
  return offer ?? DEFAULT_OFFER;
}
