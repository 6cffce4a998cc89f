import { TASK_STATUSES, type TaskStatus } from "../../model/task.ts";
import { call } from "../api/client.ts";
import { act } from "../api/use_action.ts";

/** The type under which a dragged card carries its task's id. */
export const DRAGGED = "application/x-friday-task";

const STEPS: Record<string, [across: number, down: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** The card that the keyboard has just moved, which takes the focus when it appears in its new column. */
let awaited: { id?: string; status: TaskStatus } | undefined;

export function moveTask(task_id: number, status: TaskStatus): void {
  void act(() => call("update_task", { task_id, status }));
}

export function keepFocus(card: HTMLElement | null): void {
  if (!card || !awaited || card.dataset.id !== awaited.id || card.dataset.status !== awaited.status) return;
  awaited = undefined;
  card.focus();
}

/** Arrows move the focus between cards. With Shift, they move the card between columns. */
export function steer(event: KeyboardEvent): void {
  const [card, step] = [event.target as HTMLElement, STEPS[event.key]];
  if (!step || !card.dataset.id || event.altKey || event.metaKey) return;
  event.preventDefault();
  const [across, down] = step;
  const columns = TASK_STATUSES.map((
    status,
  ) => [...document.querySelectorAll<HTMLElement>(`.card[data-status=${status}]`)]);
  if (event.shiftKey) {
    const status = TASK_STATUSES[columns.findIndex((cards) => cards.includes(card)) + across];
    if (!status || across === 0) return;
    awaited = { id: card.dataset.id, status };
    return moveTask(Number(card.dataset.id), status);
  }
  const filled = columns.filter((cards) => cards.length > 0);
  const at = filled.findIndex((cards) => cards.includes(card));
  const row = (filled[at]?.indexOf(card) ?? 0) + down;
  const next = filled[at + across];
  next?.[Math.min(row, next.length - 1)]?.focus();
}
