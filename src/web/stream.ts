import type { Context } from "hono";
import { type SSEMessage, streamSSE } from "hono/streaming";

const PING_MS = 15_000;
/** A reader that falls this far behind is dropped; it would otherwise hold ever more memory. */
const MOST_UNREAD = 1_000;

export type Send = (event: SSEMessage) => void;

/** Answers with server-sent events. What `open` returns is disposed of when the reader leaves or `stopping` fires. */
export function eventStream(
  c: Context,
  stopping: AbortSignal,
  open: (send: Send) => Disposable | Promise<Disposable>,
): Response {
  return streamSSE(c, async (stream) => {
    const { promise: ended, resolve } = Promise.withResolvers<void>();
    const end = (): void => resolve();
    let unread = 0;
    using cleanup = new DisposableStack();
    cleanup.adopt(setInterval(() => stream.write(": ping\n\n"), PING_MS), clearInterval);
    stopping.addEventListener("abort", end);
    cleanup.defer(() => stopping.removeEventListener("abort", end));
    stream.onAbort(end);
    cleanup.use(
      await open((event) => {
        if (++unread > MOST_UNREAD) return stream.abort();
        void stream.writeSSE(event).then(() => unread--);
      }),
    );
    await ended;
  });
}
