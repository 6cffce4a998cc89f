/** Prints how long a new process takes to run its first confined one: `first_process.ts WORLD proxy|none`. */
import { join } from "node:path";
import { loadSettings } from "../../src/config/load.ts";
import { openConfinement } from "../../src/executor/confinement.ts";
import { confine, sandboxProblem } from "../../src/sandbox/confine.ts";
import { runCommand, shellCommand } from "../../src/system/command.ts";
import { openHome } from "../../src/system/home.ts";
import { time } from "./measure.ts";

const [root = "", network] = Deno.args;
const env = { HOME: join(root, "user"), PATH: "/usr/bin:/bin" };
const worktree = join(root, "app");
const settings = loadSettings(openHome(env), env, worktree);
await sandboxProblem(settings);
await using run = openConfinement({ settings, autonomy: "workspace-write", worktree, gitDir: join(worktree, ".git") });
const confinement = network === "proxy" ? run : { ...run, network: undefined };
console.log(
  await time(async () =>
    await runCommand(await confine(shellCommand(":"), confinement), { onStdout() {}, onStderr() {} })
  ),
);
