import { dirname, join } from "node:path";
import type { Settings } from "../config/settings.ts";
import { FridayError } from "../model/errors.ts";
import { sha256 } from "../system/digest.ts";
import { exists, replaceFile } from "../system/files.ts";
import { ifPossible, isExecutable, isWithin, searchFolders } from "../system/paths.ts";
import type { CommandLine } from "../system/self.ts";
import { type Grant, grantAt, inOrder, type Policy } from "./policy.ts";
import { hostSockets, SCOPE_SOCKETS, socketFilter } from "./sockets.ts";

/** A bubblewrap that works here, and the means by which it keeps the host's abstract sockets away. */
export interface Bubblewrap {
  program: string;
  sockets: "landlock" | "seccomp";
}

const ISOLATION = "--die-with-parent --new-session --unshare-pid --unshare-ipc --cap-drop ALL".split(" ");

/** Tries bubblewrap out. Throws with the fix if it is missing or cannot work. */
export async function findBubblewrap({ env }: Pick<Settings, "env">): Promise<Bubblewrap> {
  // PATH may lead into a checkout, where an agent could leave a `bwrap` of its own.
  const folders = searchFolders(env.PATH).filter((folder) => !/\/(node_modules|\.?venv)\//.test(folder));
  const program = [...folders, "/usr/bin"].map((folder) => join(folder, "bwrap")).find(isExecutable);
  if (program === undefined) {
    const remedy = "Install it, for example with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`.";
    throw new FridayError("unavailable", `The sandbox needs bubblewrap (bwrap), which is not on PATH. ${remedy}`);
  }
  const attempt = (command: string[]): Promise<Deno.CommandOutput> => {
    const args = [...ISOLATION, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", ...command];
    return new Deno.Command(program, { args, clearEnv: true, signal: AbortSignal.timeout(20_000) }).output();
  };
  const nothing = ["/bin/sh", "-c", ":"];
  if ((await attempt([...SCOPE_SOCKETS, ...nothing])).success) return { program, sockets: "landlock" };
  const { success, stderr } = await attempt(nothing);
  if (success) return { program, sockets: "seccomp" };
  throw new FridayError(
    "unavailable",
    `The sandbox does not work here: ${program} says "${new TextDecoder().decode(stderr).trim()}". ` +
      "bubblewrap needs user namespaces. On Ubuntu, give bwrap an AppArmor profile that allows `userns`; on other " +
      "systems, set the sysctl `user.max_user_namespaces` above 0; in a container, allow it to make namespaces.",
  );
}

const isVisible = (grant: Grant): boolean => grant === "read" || grant === "write";

/** Saves `text` where no agent can change it, and gives the path. */
function keep(text: string, { home }: Settings): string {
  const path = join(home.root, "sandbox", sha256(text));
  if (!exists(path)) replaceFile(path, text);
  return path;
}

function mounts({ rules, links, substitutes, standIns }: Policy, settings: Settings): string[] {
  const args: string[] = [];
  const sealed = ["/"];
  for (const [path, grant] of inOrder(rules)) {
    const standIn = standIns?.get(path);
    if (standIn !== undefined) {
      args.push(standIn.writable ? "--bind" : "--ro-bind", standIn.source, path);
      continue;
    }
    const around = standIns?.has(dirname(path)) ? "write" : grantAt(rules, dirname(path));
    if (grant === around && grant !== "write" && path !== "/") continue;
    if (isVisible(grant)) args.push(grant === "read" ? "--ro-bind-try" : "--bind", path, path);
    else if (!ifPossible(() => Deno.statSync(path).isDirectory)) args.push("--ro-bind", "/dev/null", path);
    else {
      args.push("--tmpfs", path);
      if (grant === "hidden") sealed.push(path);
    }
  }
  for (const [path, target] of new Map(links.map((link) => [link.path, link.target]))) {
    if (!isVisible(grantAt(rules, path))) args.push("--symlink", target, path);
  }
  for (const { path, text } of substitutes) args.push("--ro-bind", keep(text, settings), path);
  for (const path of hostSockets()) {
    // Those under friday-dev's home are the run's own.
    if (isVisible(grantAt(rules, path)) && !isWithin(path, settings.home.root)) {
      args.push("--ro-bind", "/dev/null", path);
    }
  }
  return [...args, "--dev", "/dev", "--proc", "/proc", ...sealed.flatMap((path) => ["--remount-ro", path])];
}

/** The command line that runs `command` in `cwd` under `policy`. */
export function underBubblewrap(
  command: string[],
  { policy, cwd, settings, bubblewrap }: { policy: Policy; cwd: string; settings: Settings; bubblewrap: Bubblewrap },
): CommandLine {
  const args = [...ISOLATION, ...mounts(policy, settings), "--chdir", cwd];
  if (bubblewrap.sockets === "landlock") {
    return { command: bubblewrap.program, args: [...args, "--", ...SCOPE_SOCKETS, ...command] };
  }
  // bubblewrap reads the filter from a descriptor, which only a shell can hand it.
  const filter = [...socketFilter()].map((byte) => `\\${byte.toString(8)}`).join("");
  const script = `exec 8<&0; printf '${filter}' | "$@" 9<&0 <&8 8<&-`;
  return {
    command: "/bin/sh",
    args: ["-c", script, "sh", bubblewrap.program, "--seccomp", "9", ...args, "--", ...command],
  };
}
