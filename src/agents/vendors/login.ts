import { basename, join } from "node:path";
import { replaceFile } from "../../system/files.ts";
import { ifPossible, realPath } from "../../system/paths.ts";
import { readPlainFile } from "./private_folder.ts";
import { type Fields, fieldsOf, pick, readText } from "./user_settings.ts";

/** A stored login of the user's, as JSON. */
export interface Login {
  /** The name of its copy in the private folder. */
  name: string;
  /** The top-level fields that the program needs, if it holds logins to other services too. */
  only?: RegExp;
  read(): string;
  write(text: string): void;
}

export function loginFile(path: string, only?: RegExp): Login {
  return {
    name: basename(path),
    only,
    read: () => readText(path),
    write: (text) => replaceFile(realPath(path) ?? path, text),
  };
}

/** What a refresh renews. An agent can change nothing else in the user's login, such as the address it is for. */
const RENEWED = /^((access|refresh|id)_?token|expires_?at|expiry_date|last_refresh)$/i;

const parse = (text: string): Fields => fieldsOf(ifPossible(() => JSON.parse(text)));

function renew(stored: Fields, copy: Fields): Fields {
  return Object.fromEntries(
    Object.entries(stored).map(([name, value]) => {
      const fresh = copy[name];
      if (value !== null && typeof value === "object") {
        return [name, Array.isArray(value) ? value : renew(fieldsOf(value), fieldsOf(fresh))];
      }
      return [name, RENEWED.test(name) && typeof fresh === typeof value && fresh ? fresh : value];
    }),
  );
}

/** The keys and tokens anywhere in `value`. */
export function secretsIn(value: unknown): string[] {
  if (value === null || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([name, item]) => {
    return typeof item !== "string" ? secretsIn(item) : /(token|api_?key|secret)$/i.test(name) ? [item] : [];
  });
}

/**
 * Copies `login` into `folder`, and gives a function that brings the two level again. A refresh token works once, so
 * a refresh in the sandbox must reach the user's file, and one made elsewhere must reach the sandbox.
 */
export function lendLogin(login: Login, folder: string, onSecrets: (secrets: string[]) => void): () => void {
  const path = join(folder, login.name);
  let lent: string | undefined;
  const level = (): void => {
    let stored = parse(login.read());
    if (Object.keys(stored).length === 0) return; // There is none, or its program is just writing it.
    const needed = (): string => JSON.stringify(pick(stored, login.only ?? /^/));
    if (needed() === lent) {
      const renewed = renew(stored, parse(new TextDecoder().decode(readPlainFile(path, 64 * 1024))));
      if (JSON.stringify(renewed) === JSON.stringify(stored)) return;
      stored = renewed;
      onSecrets(secretsIn(stored));
      login.write(JSON.stringify(stored));
    } else {
      onSecrets(secretsIn(stored));
      replaceFile(path, needed());
    }
    lent = needed();
  };
  level();
  return level;
}
