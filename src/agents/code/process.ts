import { sandboxProblem } from "../../sandbox/confine.ts";
import type { Confinement } from "../../sandbox/confinement.ts";
import { codeAgentNetwork } from "../../sandbox/network/access.ts";
import { userHome } from "../../system/home.ts";
import { isWithin, realPath } from "../../system/paths.ts";
import { declaredSecrets } from "../../system/secrets.ts";
import type { Launch } from "../agent.ts";
import { FRIDAY, isPython, sourcePaths } from "./sources.ts";
import { typescriptProcess } from "./typescript.ts";

export type AgentProcess = Pick<Launch, "command" | "args" | "access" | "selfConfined">;

/** The process that loads the agent in `file`. */
export async function agentProcess(
  file: string,
  confinement: Confinement,
  { env = {}, writable = [] }: { env?: Record<string, string>; writable?: string[] } = {},
): Promise<AgentProcess> {
  const { settings } = confinement;
  const secret = (folder: string): boolean =>
    [userHome(settings.env), settings.home.root].some((home) => isWithin(realPath(home) ?? home, folder));
  // A secret in the profile may be a model's key. The agent gets one only by declaring it.
  const plain = Object.entries(env).filter(([name, value]) => declaredSecrets({ [name]: value }).length === 0);
  const access = {
    readable: file === FRIDAY ? [] : sourcePaths(file, secret),
    writable,
    env: Object.fromEntries(plain),
    network: file === FRIDAY ? undefined : codeAgentNetwork(settings),
  };
  if (isPython(file)) return (await import("./python.ts")).pythonProcess(settings, { file, access });
  const sandboxed = await sandboxProblem(settings) === null;
  return { ...typescriptProcess(confinement, { access, sandboxed }), selfConfined: true };
}

/** Says that the process ended with no answer. */
export function silentExit(file: string, { code, stderr }: { code: number | null; stderr: string }): string {
  return `${file}: The agent exited with status ${code} before it answered.\n${stderr}`.trim();
}
