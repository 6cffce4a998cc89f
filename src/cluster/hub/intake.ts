import type { JsMsg } from "@nats-io/jetstream";
import type * as z from "zod";
import { emit, type Sink } from "../../executor/events.ts";
import { FridayError, messageOf } from "../../model/errors.ts";
import type { RunEvent } from "../../model/event.ts";
import { LIMITS } from "../../model/limits.ts";
import { blankOutcome, type Outcome } from "../../model/run.ts";
import { clip } from "../../model/text.ts";
import { acceptOutcome, announceEnding, endRun, needsLanding } from "../../runs/end_run.ts";
import { recordUsage } from "../../runs/progress.ts";
import { dispatch } from "../../runs/queue.ts";
import { logPath, logSize } from "../../store/log_file.ts";
import { LogWriter } from "../../store/log_writer.ts";
import { getRun, type StoredRun } from "../../store/runs.ts";
import { REPORTS } from "../link.ts";
import { objectOf } from "../objects.ts";
import { Order, type Report, Verdict } from "../protocol.ts";
import { readReport, reportSubject } from "../reports.ts";
import { unlessAborted } from "../waiting.ts";
import { collectWork } from "./collect.ts";
import type { Hub } from "./hub.ts";
import { clearRun, type Remains } from "./remains.ts";
import { findRemoteRun, isRemote } from "./remote_runs.ts";

/** Each worker caps its part of a log, so only one that misbehaves gets this far. */
const LOG_BYTES = 4 * LIMITS.logBytes;
/** How many reports are fetched ahead. */
const BATCH = 64;

type Parsed = z.output<typeof Report>;
type Ending = Omit<Outcome, "status"> & Pick<Verdict, "status">;

/** A run whose reports are coming in. */
interface Story {
  run: StoredRun;
  log: LogWriter | null;
  /** How many events it had at its last report. */
  logged: number;
  ending: boolean;
}

/** Turns workers' reports into logs, usage and outcomes. It reads the stream from its start: ended runs leave it. */
export class Intake implements Disposable {
  readonly #stories = new Map<string, Story>();
  readonly #remains = new Map<string, Remains>();

  constructor(private readonly hub: Hub) {}

  /** The runs that it has had reports of. */
  get markers(): Iterable<string> {
    return this.#remains.keys();
  }

  async follow(): Promise<void> {
    const { link, id, signal } = this.hub;
    const filter_subjects = reportSubject({ hub: id, marker: "*" });
    const consumer = await link.js.consumers.get(REPORTS, { filter_subjects, inactive_threshold: 60_000 });
    for await (
      const message of await consumer.consume({ max_messages: BATCH, abort_on_missing_resource: true })
    ) {
      signal.throwIfAborted();
      const { data: marker } = Order.shape.marker.safeParse(message.subject.split(".").at(-1));
      if (marker !== undefined) await this.#take(marker, message);
    }
  }

  /** Drops all that is kept of a run that has ended. */
  forget(marker: string): void {
    const [story, remains = { reports: [], objects: [] }] = [this.#stories.get(marker), this.#remains.get(marker)];
    this.#stories.delete(marker);
    this.#remains.delete(marker);
    if (story) this.#closeLog(story);
    this.hub.spawn(() => clearRun(this.hub.link, marker, remains));
  }

  [Symbol.dispose](): void {
    for (const story of this.#stories.values()) this.#closeLog(story);
  }

  async #take(marker: string, { data: message, seq }: JsMsg): Promise<void> {
    const { app: { store }, link, signal } = this.hub;
    const report = await unlessAborted(readReport(link, message), signal).catch((error) =>
      error instanceof FridayError ? error : Promise.reject(error)
    );
    const error = `The worker's report could not be read. ${messageOf(report)}`;
    const verdict = report instanceof FridayError
      ? Verdict.parse({ status: "failed", reason: "agent_error", error: clip(error, LIMITS.event) })
      : report.verdict;
    const remains = this.#remains.get(marker) ?? { reports: [], objects: [] };
    this.#remains.set(marker, remains);
    remains.reports.push(seq);
    remains.objects.push(...[objectOf(message), verdict?.bundle].filter((name) => typeof name === "string"));

    const story = this.#stories.get(marker) ?? this.#begin(marker);
    if (!story || story.ending || !isRemote(store, story.run.id)) return;
    if (!(report instanceof FridayError)) await this.#record(story, report);
    if (verdict === undefined) return;
    story.ending = true;
    this.hub.spawn(() => this.#finish(story, verdict));
  }

  #begin(marker: string): Story | undefined {
    const { store } = this.hub.app;
    const found = findRemoteRun(store, marker);
    if (found) this.#stories.set(marker, { run: getRun(store, found.id), log: null, logged: 0, ending: false });
    return this.#stories.get(marker);
  }

  /** Takes a run's events from number `logged + 1` on, and writes those that its log does not have yet. */
  #sink(story: Story, logged: number): Sink {
    const { home, masker } = this.hub.app;
    const path = logPath(home, story.run.id);
    const log = story.log ??= new LogWriter(path, Infinity);
    const room = logSize(path) < LOG_BYTES;
    return { masker, onEvent: (event: RunEvent) => void (++logged > log.seq && room && log.write(event)) };
  }

  async #record(story: Story, { events, logged, usage }: Parsed): Promise<void> {
    const { app: { store }, link } = this.hub;
    story.logged = logged;
    if (events.length > 0) {
      const sink = this.#sink(story, logged - events.length);
      for (const event of events) emit(sink, event);
    }
    if (JSON.stringify(usage) === JSON.stringify(story.run.usage)) return;
    story.run.usage = usage;
    const excess = recordUsage(store, story.run, usage);
    if (excess) await link.stops.put(story.run.marker, excess);
  }

  async #judge(run: StoredRun, { bundle, agent, result, ...verdict }: z.output<typeof Verdict>): Promise<Ending> {
    const { masker } = this.hub.app;
    const told = { ...verdict, result: result && clip(masker.text(result), LIMITS.result) };
    const ending = { ...blankOutcome(agent ?? run.agent), ...masker.value(told) };
    if (verdict.commit === null) return ending;
    try {
      return { ...ending, ...await collectWork(this.hub, run, { commit: verdict.commit, bundle }) };
    } catch (error) {
      // Trouble with NATS or the disk may pass. The next session tries again.
      if (!(error instanceof FridayError)) throw error;
      const failure = { status: "failed", reason: "commit_failed", error: masker.text(messageOf(error)) } as const;
      return { ...ending, ...failure, commit: null, check: null };
    }
  }

  async #finish(story: Story, verdict: z.output<typeof Verdict>): Promise<void> {
    const { app } = this.hub;
    const { id } = story.run;
    const { status, ...facts } = await this.#judge(getRun(app.store, id), verdict);
    if (!isRemote(app.store, id)) return;
    const outcome = status === "interrupted" ? null : { ...facts, status };
    if (outcome === null || !needsLanding(story.run, outcome)) {
      announceEnding(this.#sink(story, story.logged), { ...facts, status });
    }
    // Whoever sees that the run has ended must find its whole log.
    this.#closeLog(story);
    app.store.transaction(() => {
      if (!isRemote(app.store, id)) return;
      if (outcome === null) endRun(app, id, { ...facts, status });
      else acceptOutcome(app, story.run, outcome);
    });
    dispatch(app);
    this.hub.wake();
  }

  #closeLog(story: Story): void {
    story.log?.[Symbol.dispose]();
    story.log = null;
  }
}
