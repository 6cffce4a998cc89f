import { clip } from "./text.ts";

/** The last lines of an output, in flat memory. */
export class Tail {
  #lines: string[] = [];
  #length = 0;
  #cut = false;

  /** `limit` is in characters. */
  constructor(readonly limit: number) {}

  add(line: string): void {
    const kept = clip(line, this.limit - 1);
    this.#lines.push(kept);
    this.#length += kept.length + 1;
    if (this.#length > 1.25 * this.limit) this.#trim();
  }

  get text(): string {
    this.#trim();
    return `${this.#cut ? "[… earlier output left out …]\n" : ""}${this.#lines.join("\n")}`.trimEnd();
  }

  #trim(): void {
    let count = 0;
    while (this.#length > this.limit) this.#length -= (this.#lines[count++]?.length ?? 0) + 1;
    this.#lines.splice(0, count);
    this.#cut ||= count > 0;
  }
}
