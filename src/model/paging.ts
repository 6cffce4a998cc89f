import { FridayError } from "./errors.ts";

/** Reads a cursor made of `parts` whole numbers, joined by colons. */
export function readCursor(cursor: string, parts = 1): number[] {
  if (new RegExp(`^\\d{1,15}(:\\d{1,15}){${parts - 1}}$`).test(cursor)) return cursor.split(":").map(Number);
  throw new FridayError(
    "invalid",
    "cursor is not one that this call gave. Pass next_cursor as it is, or leave it out.",
  );
}

/** The answer that `build` makes for the largest size, from `size` down, whose JSON is within `limit` characters. */
export function fit<T>(build: (size: number) => T, size: number, limit: number | undefined): T {
  let answer = build(size);
  if (limit === undefined) return answer;
  for (let length = JSON.stringify(answer).length; length > limit && size > 1; length = JSON.stringify(answer).length) {
    size = Math.max(1, Math.floor(size * 0.9 * limit / length));
    answer = build(size);
  }
  return answer;
}

/** `text` from `start` to `end`. Adjacent slices never split a character between them. */
export function sliceText(text: string, start: number, end: number): string {
  const whole = (at: number): number => at <= 0 ? 0 : (text.codePointAt(at - 1) ?? 0) > 0xffff ? at + 1 : at;
  return text.slice(whole(start), whole(end));
}
