import type { Settings } from "../config/settings.ts";
import { type Budget, overspend, type Usage } from "../model/usage.ts";
import { awakeTimer } from "../system/timer.ts";
import { RunFailure } from "./failure.ts";

/** A run's limits of time and budget. `signal` aborts with a `RunFailure` once it passes one. */
export interface Limits extends Disposable {
  signal: AbortSignal;
  /** Takes the run's total so far. */
  spend(usage: Usage): void;
}

export function watchLimits({ config: { timeouts: { runMinutes } } }: Settings, budget: Budget): Limits {
  const passed = new AbortController();
  const timer = awakeTimer(runMinutes * 60_000, () => {
    const remedy = "Its work so far is kept. Raise timeouts.runMinutes to allow more.";
    passed.abort(new RunFailure("timeout", `The run took more than ${runMinutes} minutes. ${remedy}`));
  });
  return {
    signal: passed.signal,
    spend(usage) {
      const excess = overspend(usage, budget);
      const remedy = "Its work so far is kept. Raise budget.run to allow more.";
      if (excess) passed.abort(new RunFailure("over_budget", `The run passed its budget: ${excess}. ${remedy}`));
    },
    [Symbol.dispose]: () => timer[Symbol.dispose](),
  };
}
