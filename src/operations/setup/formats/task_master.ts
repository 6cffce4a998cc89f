import * as z from "zod";
import type { Priority, TaskStatus } from "../../../model/task.ts";
import type { TaskRecord } from "../../../store/archive/records.ts";

const STATUSES: Record<string, TaskStatus> = {
  pending: "todo",
  deferred: "todo",
  blocked: "todo",
  "in-progress": "in_progress",
  review: "in_review",
  done: "done",
  completed: "done",
  cancelled: "cancelled",
};
const PRIORITIES: Record<string, Priority> = { low: "low", medium: "medium", high: "high", critical: "urgent" };

const id = z.union([z.number(), z.string()]).transform(String);
const word = (known: object): z.ZodType<string | null | undefined> =>
  z.string().trim().toLowerCase().pipe(z.enum(Object.keys(known))).nullish();

const Subtask = z.object({
  id,
  title: z.string(),
  description: z.string().nullish(),
  details: z.string().nullish(),
  testStrategy: z.string().nullish(),
  status: word(STATUSES),
  priority: word(PRIORITIES),
  dependencies: z.array(id).nullish(),
});
const List = z.object({ tasks: z.array(Subtask.extend({ subtasks: z.array(Subtask).nullish() })) });

type TaskInput = z.input<typeof TaskRecord>;

/** Subtasks become tasks, which wait for what their parent waits for. The parent then waits for them. */
function convert(tag: string, { tasks }: z.output<typeof List>): TaskInput[] {
  const scoped = (id: string): string => tag === "master" ? id : `${tag}/${id}`;
  const record = (item: z.output<typeof Subtask>, links: string[]): TaskInput => ({
    id: scoped(item.id),
    title: item.title,
    description: [
      item.description,
      item.details && `## Details\n\n${item.details}`,
      item.testStrategy && `## How to test\n\n${item.testStrategy}`,
    ].filter(Boolean).join("\n\n"),
    status: STATUSES[item.status ?? "pending"],
    priority: PRIORITIES[item.priority ?? "medium"],
    labels: [...tag === "master" ? [] : [tag], ...["deferred", "blocked"].filter((status) => status === item.status)],
    depends_on: [...new Set(links)].map(scoped),
  });
  return tasks.flatMap((task) => {
    const inherited = task.dependencies ?? [];
    const siblings = new Set(task.subtasks?.map(({ id }) => id));
    const full = (id: string): string => id.includes(".") ? id : `${task.id}.${id}`;
    const subtasks = (task.subtasks ?? []).map((subtask) => {
      // A bare number means a sibling if there is one, else a task.
      const links = (subtask.dependencies ?? []).map((link) =>
        siblings.has(link) && link !== subtask.id ? full(link) : link
      );
      const item = { ...subtask, id: full(subtask.id), priority: subtask.priority ?? task.priority };
      return record(item, [...inherited, ...links].filter((link) => link !== task.id));
    });
    return [record(task, [...inherited, ...[...siblings].map(full)]), ...subtasks];
  });
}

/** A Task Master `tasks.json` with one list, as tasks. */
export const TaskMasterList = List.transform((list) => convert("master", list));

/** A Task Master `tasks.json` with a list for each tag, as tasks. */
export const TaskMasterTags = z.record(z.string(), List)
  .transform((tags) => Object.entries(tags).flatMap(([tag, list]) => convert(tag, list)));
