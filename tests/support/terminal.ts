import { PROGRAM, type World } from "./world.ts";

const ON_TERMINAL = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";

/** Runs the program on a terminal of its own, where a person types `typed`. */
export async function atTerminal(world: World, args: string[], { typed = "", env = {} } = {}) {
  const child = new Deno.Command("python3", {
    args: ["-c", ON_TERMINAL, PROGRAM, ...args],
    ...{ cwd: world.repo, env: { ...world.env, TERM: "xterm", ...env }, clearEnv: true },
    ...{ stdin: "piped", stdout: "piped" },
  }).spawn();
  const keyboard = child.stdin.getWriter();
  await keyboard.write(new TextEncoder().encode(typed));
  const { code, stdout } = await child.output();
  await keyboard.close();
  return { code, screen: new TextDecoder().decode(stdout) };
}
