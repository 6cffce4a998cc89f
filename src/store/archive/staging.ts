import { join } from "node:path";
import { makeFolder, removeAll } from "../../system/files.ts";
import type { Home } from "../../system/home.ts";
import type { RecordOf, Section } from "./records.ts";

const FLUSH_LENGTH = 1024 * 1024;

/** The records of an archive that is being imported. They wait on disk, so that memory does not grow with them. */
export class Staging implements Disposable {
  readonly folder: string;
  /** The bytes of each record, by section. */
  readonly #sizes = new Map<Section, number[]>();
  #pending = { path: "", text: "" };

  /** It is among the logs, so that they only need to be renamed. */
  constructor(home: Home) {
    this.folder = Deno.makeTempDirSync({ dir: makeFolder(home.logs), prefix: "import-" });
  }

  add<Name extends Section>(section: Name, record: RecordOf<Name>): void {
    const text = JSON.stringify(record);
    this.#append(join(this.folder, section), text);
    const sizes = this.#sizes.get(section) ?? [];
    this.#sizes.set(section, sizes);
    sizes.push(new TextEncoder().encode(text).length);
  }

  /** Adds to the log of the section's next record. */
  addEvent(section: Section, event: object): void {
    this.#append(this.logPath(section, this.#sizes.get(section)?.length ?? 0), `${JSON.stringify(event)}\n`);
  }

  /** Where the log of a section's record is, if it has one. */
  logPath(section: Section, index: number): string {
    return join(this.folder, `${section}-${index}.jsonl`);
  }

  *records<Name extends Section>(section: Name): Generator<RecordOf<Name>> {
    this.#flush();
    const sizes = this.#sizes.get(section);
    if (sizes === undefined) return;
    using file = Deno.openSync(join(this.folder, section));
    for (const size of sizes) {
      const bytes = new Uint8Array(size);
      file.readSync(bytes);
      yield JSON.parse(new TextDecoder().decode(bytes));
    }
  }

  [Symbol.dispose](): void {
    removeAll(this.folder);
  }

  #append(path: string, text: string): void {
    if (path !== this.#pending.path || this.#pending.text.length > FLUSH_LENGTH) this.#flush();
    this.#pending = { path, text: this.#pending.text + text };
  }

  #flush(): void {
    const { path, text } = this.#pending;
    if (text !== "") Deno.writeTextFileSync(path, text, { append: true, mode: 0o600 });
    this.#pending = { path: "", text: "" };
  }
}
