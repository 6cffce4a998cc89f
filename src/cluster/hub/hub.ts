import type { App } from "../../app.ts";
import type { Link } from "../link.ts";
import type { Presence } from "../protocol.ts";

/** What the parts of a hub share for as long as one connection lasts. */
export interface Hub {
  app: App;
  link: Link;
  id: string;
  signal: AbortSignal;
  /** The workers that are there now, by name. */
  workers(): Map<string, Presence>;
  /** Lets `work` go on beside the rest. If it throws, the session ends. */
  spawn(work: () => Promise<void>): void;
  /** Says that a slot may have come free. */
  wake(): void;
}
