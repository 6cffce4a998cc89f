import { type LucideIcon, Square } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { call, type Input } from "../api/client.ts";
import { act } from "../api/use_action.ts";

interface Props {
  icon: LucideIcon;
  onClick(): void;
}

export function Button(
  { icon: Icon, primary, disabled, onClick, children }:
    & Props
    & { primary?: boolean; disabled?: boolean; children: ComponentChildren },
): VNode {
  return (
    <button type="button" class={primary ? "primary" : undefined} disabled={disabled} onClick={onClick}>
      <Icon />
      {children}
    </button>
  );
}

export function IconButton(
  { icon: Icon, label, pressed, onClick }: Props & { label: string; pressed?: boolean },
): VNode {
  return (
    <button type="button" class="icon" aria-label={label} title={label} aria-pressed={pressed} onClick={onClick}>
      <Icon />
    </button>
  );
}

export function StopButton({ target }: { target: Input<"stop_agent"> }): VNode {
  const [stopping, setStopping] = useState(false);
  const stop = async (): Promise<void> => {
    setStopping(true);
    await act(() => call("stop_agent", target));
    setStopping(false);
  };
  return <Button icon={Square} disabled={stopping} onClick={stop}>{stopping ? "Stopping…" : "Stop"}</Button>;
}
