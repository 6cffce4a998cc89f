import { FridayError } from "../model/errors.ts";
import type { Environment } from "../system/environment.ts";
import type { Home } from "../system/home.ts";
import { DEFAULT_OFFER } from "./manifest.static.ts";
import type { Offer } from "./offer.ts";

/** Whether the file could set any part of the offer. A NUL means UTF-16, and `\u` could spell a key. */
function mayChangeOffer(file: string): boolean {
  try {
    return new RegExp([...Object.keys(DEFAULT_OFFER), "\0", "\\\\u"].join("|")).test(Deno.readTextFileSync(file));
  } catch {
    return false;
  }
}

/**
 * What a starting server announces. The config's parser costs as much as the rest of start-up, so it loads only if it
 * could matter. A broken config gets the default here, and then its error in every call, where the person sees it.
 */
export async function readOffer(home: Home, env: Environment): Promise<Offer> {
  if (!mayChangeOffer(home.config)) return DEFAULT_OFFER;
  const { loadSettings } = await import("../config/load.ts");
  try {
    return loadSettings(home, env, null).config.mcp;
  } catch (error) {
    if (error instanceof FridayError) return DEFAULT_OFFER;
    throw error;
  }
}
