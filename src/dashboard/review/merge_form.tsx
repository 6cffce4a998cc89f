import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunSummary, TaskView } from "../../lifecycle/views.ts";
import { isActive } from "../../model/run.ts";
import { call } from "../api/client.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Choice, Choices, Field, type Fields } from "../ui/form.tsx";
import { Size } from "../ui/marks.tsx";
import { Notice } from "../ui/states.tsx";
import { toast } from "../ui/toasts.tsx";
import { counted, outcomeOf } from "../ui/words.ts";
import { draftsOf } from "./comments.tsx";

const METHODS = [
  { method: "squash", title: "Squash", detail: "One commit holds all of the work.", verb: "Squash and merge" },
  { method: "merge", title: "Merge commit", detail: "Keeps each run's commit.", verb: "Merge" },
  {
    method: "pull-request",
    title: "Pull request",
    detail: "Pushes the branch and opens one with gh.",
    verb: "Open pull request",
  },
] as const;

/** Whether to offer Merge: the run is the last on its branch, has ended, and has left work that has not landed. */
export function isMergeable({ runs }: TaskView, run: RunSummary): boolean {
  const last = runs.findLast(({ branch }) => branch === run.branch);
  return last?.id === run.id && !isActive(run) && run.changed_files > 0 && run.merged_commit === null;
}

export function MergeForm({ task, run }: { task: TaskView; run: RunSummary }): VNode {
  const [chosen, setChosen] = useState<typeof METHODS[number]>(METHODS[0]);
  const merge = async ({ message, into }: Fields): Promise<void> => {
    const merged = await call("merge_task", { task_id: task.id, run_id: run.id, method: chosen.method, message, into });
    if ("commit" in merged) {
      const { branch, commit, already_merged } = merged;
      const done = `Merged task #${task.id} into \`${branch}\` as \`${commit.slice(0, 7)}\``;
      return toast({ text: already_merged ? `\`${branch}\` has the work of task #${task.id} already` : done });
    }
    toast({
      text: `Opened ${merged.url}`,
      action: { label: "View", run: () => open(merged.url, "_blank", "noopener") },
    });
  };
  return (
    <FormDialog
      title={`Merge the work of ${run.agent}`}
      verb={chosen.verb}
      submit={merge}
      extra={
        <span class="muted">
          {counted(run.changed_files, "file")} <Size of={run} />
        </span>
      }
    >
      {run.status !== "succeeded" && (
        <Notice text={`This run did not succeed (${outcomeOf(run).toLowerCase()}), so its work may be unfinished.`} />
      )}
      {draftsOf(run).value.some(({ text }) => text.trim()) && (
        <Notice text="You have comments on this work that have not been sent." />
      )}
      <Choices legend="Method">
        {METHODS.map((it) => (
          <Choice
            key={it.method}
            group="method"
            title={it.title}
            detail={it.detail}
            checked={it === chosen}
            onChange={() => setChosen(it)}
          />
        ))}
      </Choices>
      <Field label="Message">
        <textarea name="message" rows={2} placeholder={task.title} autofocus />
      </Field>
      <Field label="Into branch">
        <input name="into" placeholder={run.base_branch ?? ""} required={run.base_branch === null} spellcheck={false} />
      </Field>
    </FormDialog>
  );
}
