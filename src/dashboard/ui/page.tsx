import { ChevronRight, Compass } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { go, link } from "../route.ts";
import { Empty, Pending, Sentence } from "./states.tsx";

interface Props {
  title: string;
  parent?: { label: string; href: string };
  /** Stands after the title. */
  badge?: VNode;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, parent, badge, actions, children }: Props): VNode {
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => void (document.title = `${title} · friday-dev`), [title]);
  // The link that led here has gone with the last page, and the focus with it.
  useLayoutEffect(() => void (document.activeElement === document.body && main.current?.focus()), []);
  return (
    <main ref={main} tabIndex={-1}>
      <header class="page-head">
        <div class="page-title">
          {parent && (
            <>
              <a href={parent.href}>{parent.label}</a>
              <ChevronRight />
            </>
          )}
          <h1 class="clipped" title={title}>{title}</h1>
          {badge}
        </div>
        <div class="actions">{actions}</div>
      </header>
      {children}
    </main>
  );
}

/** A page's body, which scrolls under its header. */
export function Sheet({ label, children }: { label: string; children: ComponentChildren }): VNode {
  return (
    <section class="scroller" aria-label={label} tabIndex={0}>
      <div class="sheet">{children}</div>
    </section>
  );
}

export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(facts).map(([name, value]) =>
        value
          ? (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          )
          : null
      )}
    </dl>
  );
}

export function NotFound({ children }: { children: ComponentChildren }): VNode {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="Nothing here" action={<a class="button" href={link([])}>Go to the board</a>}>
        {children}
      </Empty>
    </Page>
  );
}

export function Redirect({ to }: { to: string }): null {
  useLayoutEffect(() => go(to, { replace: true }), [to]);
  return null;
}

/** Stands in for a page whose subject has not come, or cannot. */
export function Unloaded({ error }: { error?: string }): VNode {
  return error
    ? (
      <NotFound>
        <Sentence text={error} />
      </NotFound>
    )
    : (
      <main>
        <Pending />
      </main>
    );
}
