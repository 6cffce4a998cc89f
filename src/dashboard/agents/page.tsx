import type { VNode } from "preact";
import { APART_FROM_TASKS, useQuery } from "../api/use_query.ts";
import { StateBadge } from "../ui/marks.tsx";
import { Page, Sheet } from "../ui/page.tsx";
import { Notice, Pending, Sentence } from "../ui/states.tsx";
import { offered } from "./use_launch.tsx";
import { Workers } from "./workers.tsx";

export function AgentsPage({ project }: { project: string }): VNode {
  const { data, error } = useQuery("list_agents", { project }, APART_FROM_TASKS);
  return (
    <Page title="Agents">
      <Sheet label="Agents and workers">
        <Workers project={project} />
        {!data ? <Pending error={error} /> : (
          <section>
            <h2>On this machine</h2>
            {data.notices.map((text) => <Notice key={text} text={text} />)}
            {data.problems.map(({ file, problem }) => <Notice key={file} text={problem} />)}
            <ul class="rows">
              {offered(data.agents).map((agent) => (
                <li key={agent.name} class="run-row">
                  <span class="line">
                    <strong>{agent.name}</strong>
                    <span class="muted clipped grow">{agent.description}</span>
                    <StateBadge
                      state={agent.ready ? "succeeded" : "waiting"}
                      text={agent.ready ? "Ready" : "Not ready"}
                    />
                  </span>
                  {agent.problem && (
                    <span class="muted">
                      <Sentence text={agent.problem} />
                    </span>
                  )}
                </li>
              ))}
            </ul>
            <p class="muted">
              Write an agent of your own with <code>friday-dev agent new NAME</code>.
            </p>
          </section>
        )}
      </Sheet>
    </Page>
  );
}
