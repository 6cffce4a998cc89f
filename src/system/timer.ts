/** How often a timer looks at the clock, and so the most that one sleep can count against it. */
const TICK_MS = 1_000;

export interface Timer extends Disposable {
  /** Counts from nothing again. */
  restart(): void;
}

/** Calls `onDue` after `ms` of this process's waking time. A machine's sleep and a suspension do not count. */
export function awakeTimer(ms: number, onDue: () => void): Timer {
  let [left, looked] = [ms, performance.now()];
  const step = Math.min(TICK_MS, ms / 4);
  const tick = (): void => {
    const now = performance.now();
    left -= Math.min(now - looked, step);
    looked = now;
    if (left <= 0) onDue();
    else timer = setTimeout(tick, Math.min(left, step));
  };
  let timer = setTimeout(tick, step);
  return {
    restart: () => void ([left, looked] = [ms, performance.now()]),
    [Symbol.dispose]: () => clearTimeout(timer),
  };
}
