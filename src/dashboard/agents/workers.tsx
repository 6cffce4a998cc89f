import type { VNode } from "preact";
import type { ClusterView, WorkerView } from "../../cluster/status.ts";
import { APART_FROM_TASKS, useQuery } from "../api/use_query.ts";
import { taskLink } from "../route.ts";
import { StateBadge } from "../ui/marks.tsx";
import { Notice, Problem, Sentence } from "../ui/states.tsx";
import { counted } from "../ui/words.ts";

/** Workers come and go without notice, and each look opens a connection to the cluster. */
const POLL_MS = 4_000;

/** The cluster, if one is set up. */
export function useCluster(): ClusterView | undefined {
  const { data } = useQuery("list_workers", {}, { ...APART_FROM_TASKS, everyMs: POLL_MS });
  return data?.configured ? data : undefined;
}

export function loadOf({ running, slots }: WorkerView): string {
  return `${running} of ${counted(slots, "slot")} busy`;
}

function Standing({ worker }: { worker: WorkerView }): VNode {
  if (worker.problem) return <StateBadge state="failed" text="Gets no runs" />;
  if (worker.draining) return <StateBadge state="stopped" text="Draining" />;
  return worker.running > 0
    ? <StateBadge state="running" text="Working" />
    : <StateBadge state="succeeded" text="Idle" />;
}

function Worker({ project, worker }: { project: string; worker: WorkerView }): VNode {
  return (
    <li class="run-row">
      <span class="line">
        <strong>{worker.name}</strong>
        <Standing worker={worker} />
        <span class="meta push">
          {loadOf(worker)}
          <progress aria-label={`Load of ${worker.name}`} value={worker.running} max={worker.slots} />
        </span>
      </span>
      <span class="line muted">
        <span class="grow">
          {worker.host} · {worker.agents.join(", ") || "No agent is ready"} · up to {worker.max_autonomy}
        </span>
        {worker.runs.map(({ id, task_id }) => (
          <a key={id} class="chip" href={taskLink({ project, id: task_id }, "log", id)}>Task #{task_id}</a>
        ))}
      </span>
      {worker.problem && (
        <span class="red">
          <Sentence text={worker.problem} />
        </span>
      )}
    </li>
  );
}

export function Workers({ project }: { project: string }): VNode | null {
  const cluster = useCluster();
  if (!cluster) return null;
  const { workers, problem, queued, hub, url } = cluster;
  return (
    <section aria-label="Workers">
      <div class="line">
        <h2>Workers</h2>
        <span class="meta push">
          {queued > 0 && <span>{counted(queued, "run")} waiting</span>}
          <span>{url}</span>
        </span>
      </div>
      <Problem text={problem} />
      {!problem && !hub && <Notice text="This machine's hub is not connected, so its runs wait." />}
      {workers.length > 0
        ? (
          <ul class="rows">
            {workers.map((worker) => <Worker key={worker.name} project={project} worker={worker} />)}
          </ul>
        )
        : !problem && (
          <p class="muted">
            None is connected. Start one on any machine with <code>friday-dev worker</code>.
          </p>
        )}
    </section>
  );
}
