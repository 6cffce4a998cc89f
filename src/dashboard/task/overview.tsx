import type { VNode } from "preact";
import type { RunSummary, TaskView } from "../../lifecycle/views.ts";
import { isActive } from "../../model/run.ts";
import { PRIORITIES, TASK_STATUSES } from "../../model/task.ts";
import { call, type Input } from "../api/client.ts";
import { act } from "../api/use_action.ts";
import { ofTask, useQuery } from "../api/use_query.ts";
import { link, taskLink } from "../route.ts";
import { named, Select } from "../ui/form.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Label, PriorityIcon, RunBadge, Size, StateIcon } from "../ui/marks.tsx";
import { Facts, Sheet } from "../ui/page.tsx";
import { Notice, Problem, Sentence } from "../ui/states.tsx";
import { Ago, Elapsed } from "../ui/time.tsx";
import { spending } from "../ui/words.ts";
import { Composer } from "./composer.tsx";

/** Each is a request, so the rest are shown by number alone. */
const TITLED_DEPENDENCIES = 20;

function Dependency({ project, id }: { project: string; id: number }): VNode {
  const { data } = useQuery("get_task", { task_id: id }, ofTask(id));
  return (
    <a class="dependency" href={taskLink({ project, id })}>
      {data && <StateIcon state={data.status} />}
      <span class="clipped">#{id} {data?.title}</span>
    </a>
  );
}

function Properties({ task }: { task: TaskView }): VNode {
  const { project, labels, depends_on, runs } = task;
  const update = (fields: Partial<Input<"update_task">>): void =>
    void act(() => call("update_task", { task_id: task.id, ...fields }));
  const { branch, plan_id: plan } = runs.find(({ id }) => id === task.current_run_id) ?? {};
  return (
    <div class="properties">
      <Facts
        facts={{
          "Status": (
            <span class="picker">
              <StateIcon state={task.status} />
              <Select
                label="Status"
                value={task.status}
                options={named(TASK_STATUSES)}
                onChange={(status) => update({ status })}
              />
            </span>
          ),
          "Priority": (
            <span class="picker">
              <PriorityIcon priority={task.priority} />
              <Select
                label="Priority"
                value={task.priority}
                options={named(PRIORITIES.toReversed())}
                onChange={(priority) => update({ priority })}
              />
            </span>
          ),
          "Labels": labels.length > 0 && (
            <span class="chips">
              {labels.map((label) => (
                <a key={label} href={link([project, "board"], { label })}>
                  <Label text={label} />
                </a>
              ))}
            </span>
          ),
          [task.blocked_by.length > 0 ? "Blocked by" : "Depends on"]: depends_on.length > 0 &&
            depends_on.map((id, at) =>
              at < TITLED_DEPENDENCIES
                ? <Dependency key={id} project={project} id={id} />
                : <a key={id} class="dependency" href={taskLink({ project, id })}>#{id}</a>
            ),
          "Plan": plan && <a href={link([project, "plans", plan])}>Plan {plan}</a>,
          "Branch": branch && <code>{branch}</code>,
          "Usage": spending(task.usage),
          "Created": <Ago time={task.created_at} />,
        }}
      />
    </div>
  );
}

/** Without the marks of headings and bold text. */
function firstLine(markdown: string): string {
  return markdown.trim().replace(/^#+ |\*\*|\n[^]*/g, "");
}

function RunRow({ task, run }: { task: TaskView; run: RunSummary }): VNode {
  const words = run.error ?? run.result ?? (run.waiting_for && `Waiting for ${run.waiting_for}`);
  return (
    <li>
      <a class="run-row" href={taskLink(task, "log", run.id)}>
        <span class="line">
          <strong>{run.agent}</strong>
          <RunBadge run={run} />
          {run.changed_files > 0 && <Size of={run} />}
          <span class="meta push">
            {run.worker && <span>on {run.worker}</span>}
            <span>{spending(run.usage)}</span>
            <Elapsed run={run} />
            <Ago time={run.created_at} />
          </span>
        </span>
        {words && (
          <span class="muted clipped">
            <Sentence text={firstLine(words)} />
          </span>
        )}
      </a>
    </li>
  );
}

/** A merge that is going, or the refusal of the last one. */
function MergeState({ task: { merge } }: { task: TaskView }): VNode | null {
  if (merge === null || !isActive(merge)) return <Problem text={merge?.refusal?.message} />;
  const waiting = merge.waiting_for === null ? "" : ` It is waiting for ${merge.waiting_for}.`;
  return <Notice text={`Run ${merge.run_id} is being merged into \`${merge.branch}\`.${waiting}`} />;
}

export function Overview({ task }: { task: TaskView }): VNode {
  return (
    <Sheet label="Overview">
      <div class="overview">
        <div class="stack">
          <section>
            <h2 class="task-title">{task.title}</h2>
            {task.description ? <Markdown text={task.description} /> : (
              <p class="muted">
                No description. An agent sees only the title and the description, so press <kbd>E</kbd>{" "}
                and say what it needs to know.
              </p>
            )}
          </section>
          <MergeState task={task} />
          {task.runs.find(({ id }) => id === task.current_run_id)?.notices.map((text) => (
            <Notice key={text} text={text} />
          ))}
          <section>
            <h2>Runs</h2>
            {task.runs.length === 0
              ? (
                <p class="muted">
                  None yet. Press <kbd>R</kbd> to hand this task to an agent.
                </p>
              )
              : (
                <ul class="rows">
                  {task.runs.toReversed().map((run) => <RunRow key={run.id} task={task} run={run} />)}
                </ul>
              )}
          </section>
          <section>
            <h2>Notes</h2>
            {task.notes.map((note) => (
              <article key={note.id} class="note">
                <p class="line">
                  <strong>{note.author === "user" ? "You" : note.author}</strong>
                  <span class="meta">
                    <Ago time={note.created_at} />
                  </span>
                </p>
                <Markdown text={note.text} />
              </article>
            ))}
            <Composer
              draftKey={`note/${task.id}`}
              label="Leave a note"
              verb="Add note"
              send={(note) => call("update_task", { task_id: task.id, note })}
            />
          </section>
        </div>
        <Properties task={task} />
      </div>
    </Sheet>
  );
}
