import type { JsMsg } from "@nats-io/jetstream";
import type * as z from "zod";
import { emit, type Sink } from "../../executor/events.ts";
import { sweepJobFiles } from "../../lifecycle/job_files.ts";
import { announceEnding } from "../../lifecycle/job_log.ts";
import { dispatch } from "../../lifecycle/queue.ts";
import { endJob, type RunEnding } from "../../lifecycle/transitions/end.ts";
import { recordUsage } from "../../lifecycle/transitions/progress.ts";
import { FridayError, messageOf } from "../../model/errors.ts";
import type { RunEvent } from "../../model/event.ts";
import { LIMITS } from "../../model/limits.ts";
import { blankOutcome } from "../../model/run.ts";
import { clip } from "../../model/text.ts";
import { logPath, logSize } from "../../store/log_file.ts";
import { LogWriter } from "../../store/log_writer.ts";
import { findRemoteRun, isRemote } from "../../store/remote_runs.ts";
import { getRun, type StoredRun } from "../../store/runs.ts";
import { REPORTS } from "../link.ts";
import { objectOf } from "../objects.ts";
import { Order, type Report, Verdict } from "../protocol.ts";
import { readReport, reportSubject } from "../reports.ts";
import { unlessAborted } from "../waiting.ts";
import { collectWork } from "./collect.ts";
import type { Hub } from "./hub.ts";
import { clearRun, type Remains } from "./remains.ts";

/** Each worker caps its part of a log, so only one that misbehaves gets this far. */
const LOG_BYTES = 4 * LIMITS.logBytes;
/** How many reports are fetched ahead. */
const BATCH = 64;

type Parsed = z.output<typeof Report>;

/** A run whose reports are coming in. */
interface ReportedRun {
  run: StoredRun;
  log: LogWriter | null;
  /** How many events it had at its last report. */
  logged: number;
  ending: boolean;
}

/** Turns workers' reports into logs, usage and outcomes. It reads the stream from its start: ended runs leave it. */
export class Intake implements Disposable {
  readonly #runs = new Map<string, ReportedRun>();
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
    const [reported, remains = { reports: [], objects: [] }] = [this.#runs.get(marker), this.#remains.get(marker)];
    this.#runs.delete(marker);
    this.#remains.delete(marker);
    if (reported) this.#closeLog(reported);
    this.hub.spawn(() => clearRun(this.hub.link, marker, remains));
  }

  [Symbol.dispose](): void {
    for (const reported of this.#runs.values()) this.#closeLog(reported);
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

    const reported = this.#runs.get(marker) ?? this.#begin(marker);
    if (!reported || reported.ending || !isRemote(store, reported.run.id)) return;
    if (!(report instanceof FridayError)) await this.#record(reported, report);
    if (verdict === undefined) return;
    reported.ending = true;
    this.hub.spawn(() => this.#finish(reported, verdict));
  }

  #begin(marker: string): ReportedRun | undefined {
    const { store } = this.hub.app;
    const found = findRemoteRun(store, marker);
    if (found) this.#runs.set(marker, { run: getRun(store, found.id), log: null, logged: 0, ending: false });
    return this.#runs.get(marker);
  }

  /** Takes a run's events from number `logged + 1` on, and writes those that its log does not have yet. */
  #sink(reported: ReportedRun, logged: number): Sink {
    const { home, masker } = this.hub.app;
    const path = logPath(home, reported.run.id);
    const log = reported.log ??= new LogWriter(path, Infinity);
    const room = logSize(path) < LOG_BYTES;
    return { masker, onEvent: (event: RunEvent) => void (++logged > log.seq && room && log.write(event)) };
  }

  async #record(reported: ReportedRun, { events, logged, usage }: Parsed): Promise<void> {
    const { app: { store }, link } = this.hub;
    reported.logged = logged;
    if (events.length > 0) {
      const sink = this.#sink(reported, logged - events.length);
      for (const event of events) emit(sink, event);
    }
    if (JSON.stringify(usage) === JSON.stringify(reported.run.usage)) return;
    reported.run.usage = usage;
    const excess = recordUsage(store, reported.run, usage);
    if (excess) await link.stops.put(reported.run.marker, excess);
  }

  async #judge(run: StoredRun, { bundle, agent, result, ...verdict }: z.output<typeof Verdict>): Promise<RunEnding> {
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

  async #finish(reported: ReportedRun, verdict: z.output<typeof Verdict>): Promise<void> {
    const { app } = this.hub;
    const { id } = reported.run;
    const ending = await this.#judge(getRun(app.store, id), verdict);
    if (!isRemote(app.store, id)) return;
    announceEnding(this.#sink(reported, reported.logged), "run", ending);
    // Whoever sees that the run has ended must find its whole log.
    this.#closeLog(reported);
    endJob(app.store, { kind: "run", id }, ending);
    sweepJobFiles(app);
    dispatch(app);
    this.hub.wake();
  }

  #closeLog(reported: ReportedRun): void {
    reported.log?.[Symbol.dispose]();
    reported.log = null;
  }
}
