import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { AgentEntry } from "../../lifecycle/readiness.ts";
import { type Autonomy, AUTONOMY_LEVELS, AUTONOMY_MEANING, DEFAULT_AUTONOMY, exceeds } from "../../model/autonomy.ts";
import { APART_FROM_TASKS, useQuery } from "../api/use_query.ts";
import { Choice, Choices } from "../ui/form.tsx";
import { Notice, Pending, Sentence } from "../ui/states.tsx";
import { usePlace } from "./use_place.tsx";

/** Who is to do some work, how freely and where, and the fields in which that is chosen. */
export interface Launch {
  agents: string[];
  autonomy: Autonomy;
  worker?: string;
  fields: VNode;
}

const AUTONOMY_NAMES: Record<Autonomy, string> = {
  "read-only": "Read only",
  "workspace-write": "Workspace write",
  "skip-permissions-unsafe": "Skip permissions (unsafe)",
};

/** Ready agents come first. With `remote`, it is those that are ready, whatever this machine has. */
export function offered(local: AgentEntry[], remote?: AgentEntry[]): AgentEntry[] {
  if (!remote) return local.toSorted((a, b) => Number(b.ready) - Number(a.ready));
  const absent = local.filter(({ name }) => !remote.some((agent) => agent.name === name));
  return [...remote, ...absent.map(({ name }) => ({ name, ready: false, problem: "Waits for a worker that has it." }))];
}

export function useLaunch(
  project: string,
  { several = false, preferred = {} }: { several?: boolean; preferred?: { agent?: string; worker?: string | null } },
): Launch {
  const { data, error } = useQuery("list_agents", { project }, APART_FROM_TASKS);
  const place = usePlace(preferred.worker === null ? "local" : preferred.worker);
  const [picked, setPicked] = useState<string[]>();
  const [wanted, setWanted] = useState(DEFAULT_AUTONOMY);
  if (!data) return { agents: [], autonomy: wanted, fields: <Pending error={error} /> };

  const ceiling = data.max_autonomy;
  const autonomy = exceeds(wanted, ceiling) ? ceiling : wanted;
  const listed = offered(data.agents, place.ready);
  const first = listed.find(({ name, ready }) => ready && name === preferred.agent) ??
    listed.find(({ ready }) => ready);
  const agents = (picked ?? [first?.name]).flatMap((wish) => listed.find(({ name }) => name === wish)?.name ?? [])
    .slice(0, several ? undefined : 1);
  const pick = (name: string): void => {
    if (!several) setPicked([name]);
    else setPicked(agents.includes(name) ? agents.filter((other) => other !== name) : [...agents, name]);
  };
  const fields = (
    <>
      {data.notices.map((text) => <Notice key={text} text={text} />)}
      {place.field}
      <Choices legend={several ? "Agents" : "Agent"}>
        {listed.map(({ name, ready, problem, description }) => (
          <Choice
            key={name}
            group={several ? undefined : "agent"}
            title={
              <>
                {name}
                <span class={`badge push ${ready ? "green" : "plain"}`}>{ready ? "Ready" : "Not ready"}</span>
              </>
            }
            detail={<Sentence text={problem ?? description ?? ""} />}
            checked={agents.includes(name)}
            onChange={() => pick(name)}
          />
        ))}
      </Choices>
      <Choices legend="Autonomy">
        {AUTONOMY_LEVELS.map((level) => (
          <Choice
            key={level}
            group="autonomy"
            title={
              <>
                {AUTONOMY_NAMES[level]}
                {exceeds(level, ceiling) && <span class="badge plain push">Above maxAutonomy</span>}
              </>
            }
            detail={AUTONOMY_MEANING[level]}
            checked={level === autonomy}
            disabled={exceeds(level, ceiling)}
            onChange={() => setWanted(level)}
          />
        ))}
      </Choices>
    </>
  );
  return { agents, autonomy, worker: place.worker, fields };
}
