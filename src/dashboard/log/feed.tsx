import { elementScroll, observeElementOffset, observeElementRect, Virtualizer } from "@tanstack/virtual-core";
import { ArrowDown } from "lucide-preact";
import type { ComponentChild, VNode } from "preact";
import { useLayoutEffect, useReducer, useRef, useState } from "preact/hooks";
import { Button } from "../ui/buttons.tsx";

interface Props {
  label: string;
  count: number;
  /** A guess at an item's height in pixels, for until it has been drawn. */
  estimate(index: number): number;
  draw(index: number): ComponentChild;
}

/** Within this many pixels of the end counts as at it. */
const NEAR_END = 8;

function useVirtualizer(
  { count, estimate }: Props,
  scroller: { current: HTMLElement | null },
): Virtualizer<HTMLElement, HTMLElement> {
  const [, redraw] = useReducer<number, void>((drawn) => drawn + 1, 0);
  const options = {
    count,
    estimateSize: estimate,
    getScrollElement: () => scroller.current,
    scrollToFn: elementScroll,
    observeElementRect,
    observeElementOffset,
    overscan: 4,
    paddingStart: 16,
    paddingEnd: 16,
    onChange: () => redraw(),
  };
  const [virtualizer] = useState(() => new Virtualizer<HTMLElement, HTMLElement>(options));
  virtualizer.setOptions(options);
  useLayoutEffect(() => virtualizer._didMount(), []);
  useLayoutEffect(() => virtualizer._willUpdate());
  return virtualizer;
}

/** A list of any length, of which only what is in view is drawn. It stays at its end until the reader scrolls up. */
export function Feed(props: Props): VNode {
  const scroller = useRef<HTMLElement>(null);
  const virtualizer = useVirtualizer(props, scroller);
  const [following, setFollowing] = useState(true);
  // Items turn out shorter or taller than guessed. A correction for that would pass for the reader scrolling up.
  virtualizer.shouldAdjustScrollPositionOnItemSizeChange = following ? () => false : undefined;
  const lastTop = useRef(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    // A scroll that has not been reported yet must not be undone.
    if (!element || !following || leftEnd(element)) return;
    element.scrollTop = element.scrollHeight;
    lastTop.current = element.scrollTop;
  });
  const atEnd = (element: HTMLElement): boolean =>
    element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_END;
  const leftEnd = (element: HTMLElement): boolean => element.scrollTop < lastTop.current && !atEnd(element);
  const jump = (): void => {
    lastTop.current = 0;
    setFollowing(true);
  };
  const items = virtualizer.getVirtualItems();
  return (
    <div class="feed">
      <section
        ref={scroller}
        class="scroller"
        aria-label={props.label}
        tabIndex={0}
        onScroll={({ currentTarget: element }) => {
          if (leftEnd(element)) setFollowing(false);
          else if (atEnd(element)) setFollowing(true);
          lastTop.current = element.scrollTop;
        }}
        // The browser would glide there, and stop at the first correction on the way.
        onKeyDown={(event) => {
          if (event.key !== "Home" && event.key !== "End") return;
          event.preventDefault();
          if (event.key === "End") jump();
          else event.currentTarget.scrollTop = 0;
        }}
        // What has just been unfolded must stay in view.
        onClick={({ target }) => (target as Element).closest("[aria-expanded]") && setFollowing(false)}
      >
        <div class="feed-items" style={{ height: `${virtualizer.getTotalSize()}px` }}>
          <div style={{ transform: `translateY(${items[0]?.start ?? 0}px)` }}>
            {items.map(({ index }) => (
              <div key={index} data-index={index} ref={virtualizer.measureElement}>{props.draw(index)}</div>
            ))}
          </div>
        </div>
      </section>
      {!following && virtualizer.getTotalSize() > (scroller.current?.clientHeight ?? 0) && (
        <Button
          icon={ArrowDown}
          onClick={jump}
        >
          Jump to the end
        </Button>
      )}
    </div>
  );
}
