import { signal } from "@preact/signals";
import { CircleAlert, X } from "lucide-preact";
import type { VNode } from "preact";
import { Sentence } from "./states.tsx";

interface Toast {
  text: string;
  /** A failure stays until it is dismissed. */
  failed?: boolean;
  action?: { label: string; run(): void };
}

const SHOWN_MS = 8_000;
const MOST = 3;

const toasts = signal<Toast[]>([]);

function dismiss(gone: Toast): void {
  toasts.value = toasts.value.filter((other) => other !== gone);
}

export function toast(next: Toast): void {
  toasts.value = [...toasts.value, next].slice(-MOST);
  if (!next.failed) setTimeout(() => dismiss(next), SHOWN_MS);
}

export function Toasts(): VNode {
  return (
    <section class="toasts" aria-label="Notices" aria-live="polite">
      {toasts.value.map((shown) => (
        <div
          key={shown}
          class="toast"
          onClick={({ target }) => (target as Element).closest("button") && dismiss(shown)}
        >
          {shown.failed && <CircleAlert class="red" />}
          <p>
            <Sentence text={shown.text} />
          </p>
          {shown.action && <button type="button" onClick={shown.action.run}>{shown.action.label}</button>}
          <button type="button" class="icon" aria-label="Dismiss">
            <X />
          </button>
        </div>
      ))}
    </section>
  );
}
