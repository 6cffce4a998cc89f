import { resolveAgent } from "../../agents/registry.ts";
import type { Settings } from "../../config/settings.ts";
import { agentProblem, describeAgents } from "../../lifecycle/readiness.ts";
import { AUTONOMY_LEVELS } from "../../model/autonomy.ts";
import { queueFor } from "../orders.ts";
import { type Abilities, inability } from "../presence.ts";

export async function readAbilities(settings: Settings): Promise<Abilities> {
  const { maxAutonomy } = settings.config;
  const abilities: Abilities = { agents: [], unconfinedOnly: [], maxAutonomy };
  for (const { name, ready, kind } of (await describeAgents(settings)).agents) {
    // A container often has no sandbox, and may be one itself.
    const unconfined = !ready && kind !== undefined && maxAutonomy === "skip-permissions-unsafe" &&
      await agentProblem(settings, await resolveAgent(settings, name), maxAutonomy) === null;
    if (ready || unconfined) abilities.agents.push(name);
    if (unconfined) abilities.unconfinedOnly.push(name);
  }
  return abilities;
}

/** The queues whose runs a worker can take. */
export function queuesOf(worker: string, abilities: Abilities): string[] {
  const needs = abilities.agents.flatMap((agent) => AUTONOMY_LEVELS.map((autonomy) => ({ agent, autonomy })));
  return [{ worker }, ...needs.filter((need) => inability(abilities, need) === null)].map(queueFor);
}
