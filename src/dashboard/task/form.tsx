import type { VNode } from "preact";
import { FridayError } from "../../model/errors.ts";
import { LIMITS } from "../../model/limits.ts";
import { PRIORITIES, type Priority, type Task } from "../../model/task.ts";
import { call } from "../api/client.ts";
import { go, taskLink } from "../route.ts";
import { stored } from "../stored.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field, named, Select } from "../ui/form.tsx";
import { toast } from "../ui/toasts.tsx";

/** A task's fields as they are typed. */
interface Typed {
  title: string;
  description: string;
  priority: Priority;
  labels: string;
  depends_on: string;
}

const EMPTIED = ["description", "labels", "depends_on"] as const;

function typedFrom(task?: Task): Typed {
  const { title = "", description = "", priority = "medium", labels = [], depends_on = [] } = task ?? {};
  return { title, description, priority, labels: labels.join(", "), depends_on: depends_on.join(", ") };
}

function idOf(word: string): number {
  if (/^#?\d+$/.test(word)) return Number(word.replace("#", ""));
  throw new FridayError("invalid", `"${word}" is not a task's number. List numbers under Depends on, as in 12, 14.`);
}

function read({ labels, depends_on, ...rest }: Partial<Typed>): Partial<Pick<Task, keyof Typed>> {
  return {
    ...rest,
    labels: labels?.split(",").map((label) => label.trim()).filter(Boolean),
    depends_on: depends_on?.match(/[^\s,]+/g)?.map(idOf),
  };
}

/** Creates a task, or edits `task`. Only edited fields are sent, so that a change made elsewhere meanwhile stays. */
export function TaskForm({ project, task }: { project: string; task?: Task }): VNode {
  const draft = stored<Partial<Typed>>(`draft/task/${project}/${task?.id ?? "new"}`, {});
  const typed = { ...typedFrom(task), ...draft.value };
  const bind = (name: keyof Typed): { value: string; onInput(event: { currentTarget: { value: string } }): void } => ({
    value: typed[name],
    onInput: (event) => draft.set({ ...draft.value, [name]: event.currentTarget.value }),
  });
  const save = async (): Promise<void> => {
    const fields = read(draft.value);
    if (task) {
      const clear = EMPTIED.filter((name) => name in draft.value && !fields[name]?.length);
      await call("update_task", { task_id: task.id, ...fields, clear });
    } else {
      const created = await call("create_task", { project, ...fields, title: typed.title });
      toast({ text: `Created task #${created.id}`, action: { label: "Open", run: () => go(taskLink(created)) } });
    }
    draft.set({});
  };
  const discard = <button type="button" class="quiet" onClick={() => draft.set({})}>Discard draft</button>;
  return (
    <FormDialog
      title={task ? `Edit task #${task.id}` : "New task"}
      verb={task ? "Save" : "Create task"}
      submit={save}
      extra={Object.keys(draft.value).length > 0 && discard}
    >
      <Field label="Title">
        <input
          {...bind("title")}
          required
          pattern=".*\S.*"
          maxLength={LIMITS.title}
          autofocus
          placeholder="Add a login page"
        />
      </Field>
      <Field label="Description">
        <textarea
          {...bind("description")}
          class="tall"
          placeholder="What to do, and how to tell that it is done. Markdown works."
        />
      </Field>
      <div class="field-row">
        <Field label="Priority">
          <Select
            label="Priority"
            value={typed.priority}
            options={named(PRIORITIES.toReversed())}
            onChange={(priority) => draft.set({ ...draft.value, priority })}
          />
        </Field>
        <Field label="Labels">
          <input {...bind("labels")} placeholder="ui, auth" />
        </Field>
        <Field label="Depends on">
          <input {...bind("depends_on")} placeholder="12, 14" />
        </Field>
      </div>
    </FormDialog>
  );
}
