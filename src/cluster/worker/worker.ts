import type { App } from "../../app.ts";
import type { Link } from "../link.ts";

/** What the parts of a worker share. */
export interface Worker {
  app: App;
  link: Link;
  name: string;
  /** Its own folder: clones, worktrees and the logs on their way. */
  root: string;
  /** Aborts when it is to start no more runs. */
  draining: AbortSignal;
  /** Aborts when it is to cut its runs short. */
  leaving: AbortSignal;
  /** Aborts when NATS next comes back. Whatever was asked before that will get no answer. */
  reconnected: AbortSignal;
  /** The worktrees that are in use. */
  occupied: Set<string>;
  /** The markers of the runs that it has claimed. */
  held: Set<string>;
  /** Tells the person who watches it. */
  say(text: string): void;
}
