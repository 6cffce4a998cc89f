import * as vscode from "vscode";
import type { LogEvent } from "../model/event.ts";
import { followLog } from "../model/follow_log.ts";
import { printable } from "../model/text.ts";
import type { Api } from "../operations/catalog.ts";
import type { Server } from "./server.ts";

const POLL_MS = 300;
const PAGE = 5000;

function line({ time, type, name, text }: LogEvent): string {
  return printable(`${new Date(time).toLocaleTimeString()} [${name ? `${type} ${name}` : type}] ${text}\n`);
}

/** The Friday Dev output channel. It follows one run's log at a time. */
export class Logs implements vscode.Disposable {
  readonly #channel = vscode.window.createOutputChannel("Friday Dev");
  #following = new AbortController();

  constructor(readonly server: Server) {}

  /** Shows the log of a run, by default the task's latest, until it ends or another is shown. */
  async follow(task_id: number, run_id?: number): Promise<void> {
    this.#following.abort();
    const { signal } = this.#following = new AbortController();
    const read = (cursor?: string): Promise<Api["get_logs"]["output"]> =>
      this.server.call("get_logs", { ...cursor === undefined ? { task_id, run_id } : { cursor }, limit: PAGE });
    let shown = false;
    for await (const page of followLog(read, { pauseMs: POLL_MS })) {
      if (signal.aborted) return;
      if (!shown) {
        this.#channel.replace(`Task ${task_id}, run ${page.run_id}\n`);
        this.#channel.show(true);
        shown = true;
      }
      this.#channel.append(page.events.map(line).join(""));
    }
  }

  dispose(): void {
    this.#following.abort();
    this.#channel.dispose();
  }
}
