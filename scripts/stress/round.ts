import { createHash } from "node:crypto";

export interface Round {
  /** Fixes the inputs and the delays. The system's scheduling still varies. */
  seed: number;
  /** A few seconds of each part, which asserts nothing about time. */
  short: boolean;
}

export interface Dice {
  /** From 0 up to, and not including, `limit`. */
  below(limit: number): number;
  pick<T>(choices: readonly T[]): T;
}

export function dice(seed: number | string): Dice {
  let throws = 0;
  const below = (limit: number): number =>
    Math.floor(createHash("sha256").update(`${seed} ${throws++}`).digest().readUInt32BE() / 2 ** 32 * limit);
  return { below, pick: <T>(choices: readonly T[]): T => choices[below(choices.length)] as T };
}
