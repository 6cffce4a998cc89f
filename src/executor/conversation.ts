import type { Agent, Verdict } from "../agents/agent.ts";
import { resolveAgent } from "../agents/registry.ts";
import type { Job } from "../model/job.ts";
import { addUsage, NO_USAGE } from "../model/usage.ts";
import { renderPrompt } from "../parse/enriched_prompt.ts";
import type { Confinement } from "../sandbox/confinement.ts";
import { announce } from "./events.ts";
import type { Host } from "./host.ts";
import { runTurn } from "./turn.ts";

/** A run's exchange with its agent, over several turns and, after a rate limit, with its fallback. */
export interface Conversation {
  readonly agent: Agent;
  /** Runs one turn. Throws if the run is stopped, or passes its budget. */
  ask(feedback: string | null): Promise<Verdict>;
}

export async function openConversation(job: Job, host: Host, confinement: Confinement): Promise<Conversation> {
  let agent = await resolveAgent(host.settings, job.agent);
  let model = job.model;
  let usage = NO_USAGE;
  const sessions = new Map(Object.entries(job.sessions));
  const earlierRuns = [...job.prompt.earlierRuns];
  const tried = new Set([agent.name]);
  const { signal } = host;

  async function ask(feedback: string | null): Promise<Verdict> {
    const { name, profile } = agent;
    const parts = { ...job.prompt, earlierRuns, feedback };
    const before = usage;
    announce(host, `Starting ${name} with ${job.autonomy} autonomy`);
    const verdict = await runTurn(agent, {
      ...host,
      runId: job.runId,
      taskId: job.taskId,
      prompt: renderPrompt(parts),
      parts,
      model: model ?? profile.model ?? null,
      session: sessions.get(name) ?? null,
      confinement,
      onSession(session) {
        sessions.set(name, session);
        host.onSession(name, session);
      },
      onUsage(turn) {
        usage = addUsage(before, turn);
        host.onUsage(usage);
      },
    });
    if (!verdict) throw signal.reason;
    if (job.budget.costUsd !== undefined && usage.cost_usd === null && usage.input_tokens > 0) {
      announce(host, `${name} reports no cost, so the cost cap does not hold it. Cap its tokens instead.`);
    }
    const { fallback } = profile;
    if (verdict.ok || verdict.reason !== "rate_limited" || fallback === undefined || tried.has(fallback)) {
      return verdict;
    }

    tried.add(fallback);
    const next = await resolveAgent(host.settings, fallback);
    const problem = await next.problem();
    if (problem) return { ...verdict, error: `${verdict.error}\nIts fallback ${fallback} cannot run: ${problem}` };
    announce(host, `${name} is rate-limited, so ${fallback} takes over.`);
    const summary = "It met a rate limit. Whatever it had changed is in the worktree.";
    earlierRuns.push({ id: job.runId, agent: name, status: "failed", summary });
    [agent, model] = [next, null];
    return await ask(feedback);
  }

  return {
    get agent(): Agent {
      return agent;
    },
    ask,
  };
}
