import { Braces, Brain, ChevronRight, type LucideIcon, Wrench } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { LogEvent } from "../../model/event.ts";
import { Markdown } from "../ui/markdown.tsx";
import { StateIcon } from "../ui/marks.tsx";
import { Problem } from "../ui/states.tsx";
import { duration } from "../ui/words.ts";
import { gist, Payload } from "./payload.tsx";
import { type Entry, screenText } from "./transcript.ts";

const CLOCK = new Intl.DateTimeFormat("en", { timeStyle: "medium", hour12: false });

/** Entries leave the page as they scroll away, so which are unfolded is kept outside it. */
const unfolded = new WeakSet<Entry>();

function Fold(
  { entry, icon: Icon, title, summary, end, children }: {
    entry: Entry;
    icon: LucideIcon;
    title: string;
    summary: string;
    end?: VNode;
    children: ComponentChildren;
  },
): VNode {
  const [open, setOpen] = useState(unfolded.has(entry));
  const toggle = (): void => {
    unfolded[open ? "delete" : "add"](entry);
    setOpen(!open);
  };
  return (
    <div class="fold">
      <button type="button" aria-expanded={open} onClick={toggle}>
        <ChevronRight class="chevron" />
        <Icon />
        <strong class="clipped">{title}</strong>
        <span class="gist clipped grow">{summary}</span>
        {end}
      </button>
      {open && <div class="fold-body">{children}</div>}
    </div>
  );
}

export function Speech({ author, time, text }: { author: string; time: string; text: string }): VNode {
  return (
    <div class="speech">
      <p class="line">
        <strong>{author}</strong>
        <time class="meta" dateTime={time}>{CLOCK.format(new Date(time))}</time>
      </p>
      <Markdown text={text} />
    </div>
  );
}

function Other({ entry, event, agent }: { entry: Entry; event: LogEvent; agent: string }): VNode {
  const { type, text, name } = event;
  if (type === "message") return <Speech author={agent} time={event.time} text={text} />;
  if (type === "reasoning") {
    return (
      <Fold entry={entry} icon={Brain} title="Thinking" summary={text.slice(0, 300)}>
        <Markdown text={text} />
      </Fold>
    );
  }
  if (type === "data") {
    return (
      <Fold entry={entry} icon={Braces} title={name ?? "Data"} summary={gist(text)}>
        <Payload text={text} />
      </Fold>
    );
  }
  if (type === "error") return <Problem text={screenText(text)} />;
  return <p class={`aside ${type}`}>{screenText(text)}</p>;
}

export function LogEntry({ entry, agent, live }: { entry: Entry; agent: string; live: boolean }): VNode {
  if (entry.kind === "event") return <Other entry={entry} event={entry.event} agent={agent} />;
  if (entry.kind === "output") {
    return (
      <pre class={`output ${entry.type} ${entry.continues ? "continues" : ""}`}>{`${entry.lines.join("\n")}\n`}</pre>
    );
  }
  const { call, result } = entry;
  const seconds = (result?.duration_ms ?? 0) / 1000;
  const end = (
    <span class="meta">
      {result?.is_error && <span class="red">Failed</span>}
      {seconds >= 0.1 && duration(seconds)}
      {!result && live && <StateIcon state="running" />}
    </span>
  );
  return (
    <Fold
      entry={entry}
      icon={Wrench}
      title={call?.name ?? result?.name ?? "Tool"}
      summary={gist(call?.text ?? "")}
      end={end}
    >
      {call && <Payload text={call.text} />}
      {result?.text && <Payload text={result.text} />}
    </Fold>
  );
}
