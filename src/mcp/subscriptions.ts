import { FridayError, messageOf } from "../model/errors.ts";
import type { Context } from "../operations/operation.ts";
import { logPath, logSize } from "../store/log_file.ts";
import { listProjects } from "../store/projects.ts";
import { currentRun } from "../store/runs.ts";
import { lastChange } from "../store/tasks.ts";
import { sha256 } from "../system/digest.ts";
import { readResource, resolveUri } from "./resources.ts";

const POLL_MS = 250;
const MOST = 500;

/** A resource as it was last seen. */
interface Sighting {
  stamp: string;
  digest: string;
}

export interface SubscriptionListeners {
  onUpdate(uri: string): void;
  /** The set of subscriptions has changed. */
  onEdit(): void;
}

/** Cheap to take, and different whenever the resource may be. */
function stampOf(uri: string, { app: { store, home } }: Context): string {
  const { operation, args } = resolveUri(uri);
  if (operation === "list_projects") return `${lastChange(store)} ${listProjects(store).length}`;
  const runId = operation === "get_logs" && (Number(args.run_id) || currentRun(store, Number(args.task_id))?.id);
  return `${lastChange(store)} ${runId ? logSize(logPath(home, runId)) : ""}`;
}

/** Something that does not exist has a digest too, so its coming and going are updates. */
async function digestOf(uri: string, context: Context): Promise<string> {
  try {
    return sha256(await readResource(uri, context));
  } catch (error) {
    if (error instanceof FridayError && error.code === "not_found") return "";
    throw error;
  }
}

/** One client's subscriptions. An update means that reading the resource gives something new, whoever caused it. */
export class Subscriptions implements Disposable {
  readonly #seen = new Map<string, Sighting | null>();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(readonly background: Context, readonly listeners: SubscriptionListeners) {}

  uris(): string[] {
    return [...this.#seen.keys()];
  }

  async add(uri: string, context: Context): Promise<void> {
    const sighting = { stamp: stampOf(uri, context), digest: await digestOf(uri, context) };
    context.signal?.throwIfAborted();
    if (this.#seen.has(uri)) return;
    if (this.#seen.size >= MOST) {
      throw new FridayError("conflict", `A client may hold ${MOST} subscriptions. Unsubscribe from one first.`);
    }
    this.#seen.set(uri, sighting);
    this.#schedule();
    this.listeners.onEdit();
  }

  /** Takes up an earlier process's subscriptions. Each reports an update, since one may have been missed. */
  restore(uris: string[]): void {
    for (const uri of uris) this.#seen.set(uri, null);
    this.#schedule();
  }

  remove(uri: string): void {
    if (this.#seen.delete(uri)) this.listeners.onEdit();
  }

  [Symbol.dispose](): void {
    this.#seen.clear();
    clearTimeout(this.#timer);
  }

  #schedule(): void {
    if (this.#seen.size === 0) return;
    this.#timer ??= setTimeout(async () => {
      for (const uri of this.#seen.keys()) await this.#look(uri);
      this.#timer = undefined;
      this.#schedule();
    }, POLL_MS);
  }

  async #look(uri: string): Promise<void> {
    try {
      const [before, stamp] = [this.#seen.get(uri), stampOf(uri, this.background)];
      if (stamp === before?.stamp) return;
      const seen = await digestOf(uri, this.background);
      if (!this.#seen.has(uri)) return;
      this.#seen.set(uri, { stamp, digest: seen });
      if (seen !== before?.digest) this.listeners.onUpdate(uri);
    } catch (error) {
      this.background.app.log.debug(`Cannot check ${uri} now: ${messageOf(error)}`);
    }
  }
}
