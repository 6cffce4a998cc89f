import { Cron } from "croner";
import type { App } from "../app.ts";
import { messageOf } from "../model/errors.ts";
import { fire } from "./fire.ts";
import { listTriggers, type NamedTrigger } from "./list.ts";

/** How soon a change to the config is noticed. Timers stand still while a machine sleeps, so it also bounds that delay. */
const RELOAD_MS = 10_000;

/** The first time after `after` at which the trigger is due, if there is one. */
export function nextTime({ name, cron, timezone }: NamedTrigger, after: Date): Date | null {
  try {
    return cron === undefined ? null : new Cron(cron, { timezone }).nextRun(after);
  } catch (cause) {
    const remedy = 'Give cron as in "0 3 * * *", and timezone as in "Europe/Berlin".';
    throw new Error(`The schedule ${name} is not in use: ${messageOf(cause)}. ${remedy}`, { cause });
  }
}

/** Fires each schedule when it is due, until disposed of. Times that passed before the start are not made up for. */
export function startSchedules(app: App): Disposable {
  const told = new Set<string>();
  const tellOnce = (problem: string): void => {
    if (!told.has(problem)) app.log.error(problem);
    told.add(problem);
  };
  let looked = new Date();
  let timer: ReturnType<typeof setTimeout>;

  /** Fires the trigger if it has come due, and gives the time at which it next will. */
  const visit = (trigger: NamedTrigger, now: Date): number => {
    try {
      const due = nextTime(trigger, looked);
      if (due === null || due > now) return due?.getTime() ?? Infinity;
      const { name, cron, timezone = Intl.DateTimeFormat().resolvedOptions().timeZone } = trigger;
      const scheduled_at = due.toISOString();
      fire(app, trigger, { key: scheduled_at, signal: { trigger: name, cron, timezone, scheduled_at } })
        .then(({ status }) => app.log.info(`schedule ${name} at ${scheduled_at}: ${status}`))
        .catch((error) => app.log.error(`The schedule ${name} failed: ${messageOf(error)}`));
      return nextTime(trigger, now)?.getTime() ?? Infinity;
    } catch (error) {
      tellOnce(messageOf(error));
      return Infinity;
    }
  };
  const tick = (): void => {
    const now = new Date();
    let wake = now.getTime() + RELOAD_MS;
    try {
      for (const trigger of listTriggers(app, tellOnce)) wake = Math.min(wake, visit(trigger, now));
      looked = now;
    } catch (error) {
      tellOnce(`No schedule is in use: ${messageOf(error)}`);
    }
    timer = setTimeout(tick, Math.max(1, wake - Date.now()));
  };
  tick();
  return { [Symbol.dispose]: () => clearTimeout(timer) };
}
