import { fileURLToPath } from "node:url";

export interface CommandLine {
  command: string;
  args: string[];
}

const FLAGS = [
  ..."-A --quiet --no-config --no-lock --no-npm".split(" "),
  "--unstable-worker-options", // Code agents run in a worker with permissions of its own.
  "--unstable-no-legacy-abort", // A request's signal then aborts only when its caller leaves.
];

/** The command line that starts this program again with `args`, whatever the working folder holds. */
export function selfCommand(args: string[]): CommandLine {
  if (Deno.build.standalone) return { command: Deno.execPath(), args };
  return { command: Deno.execPath(), args: ["run", ...FLAGS, fileURLToPath(Deno.mainModule), ...args] };
}
