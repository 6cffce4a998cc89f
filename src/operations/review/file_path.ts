import { posix } from "node:path";
import { FridayError } from "../../model/errors.ts";

/** A caller's name for a file, as git prints it. Undefined for the repository's root. */
export function gitPath(path: string): string | undefined {
  const normal = posix.normalize(path).replace(/(?<=.)\/$/, "");
  if (/^(\/|\.\.(\/|$))|\0/.test(normal)) {
    throw new FridayError(
      "invalid",
      `path "${path}" is not inside the repository. Give it from the root, as src/a.ts.`,
    );
  }
  return normal === "." ? undefined : normal;
}
