import { effect, signal } from "@preact/signals";
import { createParser } from "eventsource-parser";
import type { Change } from "../../store/changes.ts";
import { authorization, token } from "./client.ts";

type Connection = "connecting" | "live" | "lost" | "signed_out";
type News = { connection: Connection } | { changes: Change[] };
/** Without `changes`, anything may have changed. */
type Listener = (changes?: Change[]) => void;

const RETRY_MS = 1_000;
/** The server says something every 15 seconds. */
const SILENCE_MS = 40_000;

export const connection = signal<Connection>("connecting");
const listeners = new Set<Listener>();

/** Gives a function that ends the subscription. */
export function onChange(listener: Listener): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Has everything on the page load again. */
export function refresh(changes?: Change[]): void {
  for (const listener of listeners) listener(changes);
}

function hear(news: News): void {
  if ("changes" in news) return refresh(news.changes);
  if (news.connection === connection.value) return;
  connection.value = news.connection;
  if (news.connection === "live") refresh();
}

/** Reads the stream until it breaks, and gives the state that this leaves. */
async function listen(tell: (news: News) => void): Promise<Connection> {
  const silence = new AbortController();
  let timer: number | undefined;
  const parser = createParser({
    onEvent: ({ event, data }) => tell(event === "ready" ? { connection: "live" } : { changes: JSON.parse(data) }),
  });
  try {
    const response = await fetch("/api/events", { headers: authorization(), signal: silence.signal });
    if (response.status === 401) return "signed_out";
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      clearTimeout(timer);
      timer = Number(setTimeout(() => silence.abort(), SILENCE_MS));
      parser.feed(chunk.value);
    }
  } catch {
    // However the stream broke, the connection is lost.
  }
  clearTimeout(timer);
  return "lost";
}

async function tokenOtherThan(refused: string): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const stop = effect(() => void (token.value !== refused && resolve()));
  await promise;
  stop();
}

/** A browser opens only six connections to a server, so one tab holds the stream and passes its news to the rest. */
export function followChanges(): void {
  // Projects, agents and settings change without notice, usually while another window is in front.
  addEventListener("focus", () => connection.value === "live" && refresh());
  const tabs = new BroadcastChannel("changes");
  let leading = false;
  const tell = (news: News): void => {
    if (leading) tabs.postMessage(news);
    hear(news);
  };
  const follow = async (): Promise<never> => {
    for (;;) {
      const used = token.value;
      const state = used ? await listen(tell) : "signed_out";
      tell({ connection: state });
      await (state === "lost" ? new Promise((resolve) => setTimeout(resolve, RETRY_MS)) : tokenOtherThan(used));
    }
  };
  // There are no locks over plain HTTP to another machine. Each tab then holds a stream of its own.
  if (!navigator.locks) return void follow();
  tabs.onmessage = ({ data }: MessageEvent<News | "joined">) => {
    if (data !== "joined") hear(data);
    else if (leading) tabs.postMessage({ connection: connection.value });
  };
  tabs.postMessage("joined");
  void navigator.locks.request("changes", () => {
    leading = true;
    // Changes made between the last tab's stream and this one are not replayed.
    if (connection.value === "live") tell({ connection: "connecting" });
    return follow();
  });
}
