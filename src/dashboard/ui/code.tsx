import { Fragment, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { highlight, type Span } from "./highlight.ts";

export function Spans({ spans }: { spans: Span[] }): VNode {
  return <>{spans.map(({ text, kind }, at) => kind ? <span key={at} class={kind}>{text}</span> : text)}</>;
}

export function Code({ text, language = "" }: { text: string; language?: string }): VNode {
  return useMemo(() => (
    <pre class="code">
      {highlight(text.split("\n"), language).map((spans, at) => <Fragment key={at}>{at > 0 && "\n"}<Spans spans={spans} /></Fragment>)}
    </pre>
  ), [text, language]);
}
