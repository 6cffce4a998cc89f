import type { Environment } from "../system/environment.ts";
import type { Home } from "../system/home.ts";
import type { Config } from "./schema.ts";

/** How this machine is set up, for one project or for none. */
export interface Settings {
  home: Home;
  /** friday-dev's own environment. Confined processes get only a part of it. */
  env: Environment;
  config: Config;
  /** The project's main checkout, if there is a project. */
  repository: string | null;
  /** Whether the person trusts the project's `.friday-dev` folder as it stands now. */
  trusted: boolean;
  /** Set if a check may be missing: a trusted config has `changed`, or one with a check was `never` trusted. */
  untrusted?: "changed" | "never";
  /** What the person should know, such as project settings that wait for `trust`. */
  notices: string[];
  /** Values to mask: from the config, the environment and the token. */
  secrets: string[];
}
