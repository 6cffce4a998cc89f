import { fileURLToPath } from "node:url";

export interface CommandLine {
  command: string;
  args: string[];
}

/** The command line that starts this program again with `args`, whatever the working folder holds. */
export function selfCommand(args: string[]): CommandLine {
  if (Deno.build.standalone) return { command: Deno.execPath(), args };
  const flags = ["run", "-A", "--quiet", "--no-config", "--no-lock", "--no-npm", "--unstable-worker-options"];
  return { command: Deno.execPath(), args: [...flags, fileURLToPath(Deno.mainModule), ...args] };
}
