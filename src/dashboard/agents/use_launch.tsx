import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Autonomy, AUTONOMY_LEVELS, AUTONOMY_MEANING, DEFAULT_AUTONOMY, exceeds } from "../../model/autonomy.ts";
import { APART_FROM_TASKS, useQuery } from "../api/use_query.ts";
import { Choice, Choices } from "../ui/form.tsx";
import { Notice, Pending, Sentence } from "../ui/states.tsx";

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

export function useLaunch(
  project: string,
  { several = false, preferred }: { several?: boolean; preferred?: string } = {},
): Launch {
  const { data, error } = useQuery("list_agents", { project }, APART_FROM_TASKS);
  const [picked, setPicked] = useState<string[]>();
  const [wanted, setWanted] = useState(DEFAULT_AUTONOMY);
  if (!data) return { agents: [], autonomy: wanted, fields: <Pending error={error} /> };

  const ceiling = data.max_autonomy;
  const autonomy = exceeds(wanted, ceiling) ? ceiling : wanted;
  const listed = data.agents.toSorted((a, b) => Number(b.ready) - Number(a.ready));
  const first = listed.find(({ name, ready }) => ready && name === preferred) ?? listed.find(({ ready }) => ready);
  const agents = (picked ?? (first ? [first.name] : [])).slice(0, several ? undefined : 1);
  const pick = (name: string): void => {
    if (!several) setPicked([name]);
    else setPicked(agents.includes(name) ? agents.filter((other) => other !== name) : [...agents, name]);
  };
  const fields = (
    <>
      {data.notices.map((text) => <Notice key={text} text={text} />)}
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
  return { agents, autonomy, fields };
}
