import { loadSettings } from "./config/load.ts";
import type { Settings } from "./config/settings.ts";
import { Store } from "./store/store.ts";
import type { Environment } from "./system/environment.ts";
import { type Home, openHome } from "./system/home.ts";
import { createLogger, type Logger } from "./system/log.ts";
import { findSecrets, Masker } from "./system/secrets.ts";
import { programReplaced } from "./system/self.ts";

/** What one friday-dev process works with. */
export interface App {
  readonly home: Home;
  readonly env: Environment;
  /** Opened on first use. */
  readonly store: Store;
  /** Knows the secrets of all settings loaded so far. */
  readonly masker: Masker;
  readonly log: Logger;
  /** Whether the program's files have been replaced since this process began. */
  replaced(): boolean;
  /** The settings as they stand now, for a project's checkout or for none. */
  settings(repository?: string | null): Settings;
}

export function openApp(env: Environment): App {
  const home = openHome(env);
  const masker = new Masker(findSecrets(env));
  const masked = new WeakSet<Settings>();
  let store: Store | undefined;
  return {
    home,
    env,
    masker,
    log: createLogger(env, masker),
    replaced: programReplaced(),
    get store(): Store {
      return store ??= new Store(home.database);
    },
    settings(repository = null): Settings {
      const settings = loadSettings(home, env, repository);
      if (!masked.has(settings)) masker.add(settings.secrets);
      masked.add(settings);
      return settings;
    },
  };
}
