/** One figure beside its reference. `ratio` is ours over the reference's. */
export interface Row {
  measure: string;
  ours: number;
  /** NaN where there is nothing to compare with. */
  reference: number;
  ratio: number;
  /** Empty for a figure that has no target. */
  target: string;
  met: boolean;
  /** Default: ms. */
  unit?: string;
}

/** A row whose ratio must not pass `most`. Without `most` it has no target. */
export function compare(
  measure: string,
  { ours, reference, most, unit }: { ours: number; reference: number; most?: number; unit?: string },
): Row {
  const ratio = ours / reference;
  const target = most === undefined ? "" : `at most ${most}×`;
  return { measure, ours, reference, ratio, target, met: most === undefined || ratio <= most, unit };
}

export function median(samples: number[]): number {
  return samples.toSorted((a, b) => a - b)[samples.length >> 1] ?? NaN;
}

/** How many milliseconds `action` takes. */
export async function time(action: () => unknown): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

/** The median of the figures that each probe gives. They take turns, so that a busy moment costs them alike. */
export async function sample(rounds: number, ...probes: ((round: number) => Promise<number>)[]): Promise<number[]> {
  const samples = probes.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, probe] of probes.entries()) samples[index]?.push(await probe(round));
  }
  return samples.map(median);
}

/** The median time of each action, taken in turns. */
export function race(rounds: number, ...actions: ((round: number) => unknown)[]): Promise<number[]> {
  return sample(rounds, ...actions.map((action) => (round: number) => time(() => action(round))));
}

/** `value` to three digits. */
export function figure(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}
