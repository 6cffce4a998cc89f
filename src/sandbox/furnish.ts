import { dirname, join } from "node:path";
import { userHome } from "../system/home.ts";
import { realPath } from "../system/paths.ts";
import type { Access, Confinement } from "./confinement.ts";
import { gitSettingsFor } from "./git_settings.ts";
import { cargoSettings } from "./mirrors.ts";
import { grantAt, type Policy, policyFor } from "./policy.ts";
import { withPrivateGit } from "./private_git.ts";
import { pyenvWrappers, pythonUserBase, userSiteLinks } from "./python.ts";
import { shellWord } from "./shell.ts";

export interface Furnished {
  policy: Policy;
  env: Record<string, string>;
  /** Shell commands to run on the inside first. From outside, a write could follow a link that an agent left. */
  prelude: string[];
}

/** Makes a file unless there is one. It starts a process only if the folder is missing. */
function seed([path, text]: [string, string]): string {
  const [file, folder] = [shellWord(path), shellWord(dirname(path))];
  return `{ test -e ${file} || { test -d ${folder} || mkdir -p ${folder}; printf %s ${
    shellWord(text)
  } >${file}; }; } 2>/dev/null`;
}

/** The sandbox of a process that uses the user's tools, with what git, pip and Cargo need in order to work as outside. */
export async function furnish(
  confinement: Confinement,
  access: Access,
  { program, env }: { program: string | undefined; env: Record<string, string> },
): Promise<Furnished> {
  const own = confinement.settings.env;
  const git = gitSettingsFor(confinement);
  const python = pythonUserBase(confinement);
  const policy = policyFor(confinement, {
    readable: [...access.readable ?? [], ...git.readable],
    writable: [...access.writable ?? [], python],
    hidden: [...access.hidden ?? [], ...pyenvWrappers(own)],
  }, { program });
  const seeds = userSiteLinks(python, own);
  const furnished = { PYTHONUSERBASE: python, ...env, PATH: `${env.PATH ?? "/usr/bin:/bin"}:${join(python, "bin")}` };

  if (Deno.build.os === "darwin") {
    // A hidden file is not missing there but forbidden, and git stops at that.
    const config = join(confinement.temp, ".gitconfig");
    seeds.push([config, git.text]);
    return { policy, env: { GIT_CONFIG_GLOBAL: config, ...furnished }, prelude: seeds.map(seed) };
  }
  const config = join(realPath(userHome(own)) ?? userHome(own), ".gitconfig");
  if (grantAt(policy.rules, config) === "scratch") seeds.push([config, git.text]);
  policy.substitutes.push(...await cargoSettings(own));
  return { policy: withPrivateGit(policy, confinement), env: furnished, prelude: seeds.map(seed) };
}
