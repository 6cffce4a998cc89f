import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { scratchFolder } from "../../scripts/shell.ts";
import { printable } from "../../src/model/text.ts";
import { readLog, tailLog } from "../../src/store/log_file.ts";
import { LogWriter } from "../../src/store/log_writer.ts";
import { readLines } from "../../src/system/lines.ts";
import { findSecrets, Masker } from "../../src/system/secrets.ts";

async function linesOf(text: string, chunkSize: number, limit?: number) {
  let bytes = new TextEncoder().encode(text);
  const stream = new ReadableStream({
    type: "bytes",
    pull(controller) {
      if (bytes.length > 0) controller.enqueue(bytes.slice(0, chunkSize));
      else {
        controller.close();
        controller.byobRequest?.respond(0);
      }
      bytes = bytes.subarray(chunkSize);
    },
  });
  const lines: [string, number][] = [];
  await readLines(stream, (line, dropped) => lines.push([line, dropped]), { limit });
  return lines;
}

Deno.test("lines are the same however the bytes arrive", async () => {
  const line = fc.string({ unit: fc.constantFrom("a", "é", "😀", " ") });
  const property = fc.asyncProperty(
    fc.array(line),
    fc.constantFrom("\n", "\r\n"),
    fc.integer({ min: 1, max: 40 }),
    async (lines, end, size) => {
      assert.deepEqual(await linesOf(lines.map((line) => line + end).join(""), size), lines.map((line) => [line, 0]));
    },
  );
  await fc.assert(property, { seed: 5 });
});

Deno.test("a line past the limit is cut, and the next one is whole", async () => {
  assert.deepEqual(await linesOf(`${"x".repeat(30)}\nnext`, 5, 10), [["x".repeat(10), 20], ["next", 0]]);
});

Deno.test("a full log shows a gap and keeps its last events", () => {
  using folder = scratchFolder();
  const path = join(folder.path, "1.jsonl");
  {
    using log = new LogWriter(path, 10_000);
    for (let n = 1; n <= 5000; n++) log.write({ type: "stdout", text: `line ${n}` });
  }
  const { events } = readLog(path, 0);
  const kept = events.filter((event) => event.type === "stdout").length;
  assert.equal(events.findLast((event) => event.type === "gap")!.text, `${5000 - kept} events were left out.`);
  assert.deepEqual(events.map((event) => event.seq), events.map((_, at) => at + 1));
  assert.deepEqual(tailLog(path, 2).map((event) => event.text), ["line 4999", "line 5000"]);
});

Deno.test("a log torn by a crash is read up to the tear, and written on from there", () => {
  using folder = scratchFolder();
  const path = join(folder.path, "1.jsonl");
  Deno.writeTextFileSync(path, '{"seq":1,"time":"","type":"stdout","text":"one"}\n{"seq":2,"ti');
  assert.deepEqual(tailLog(path, 5).map((event) => event.text), ["one"]);
  {
    using log = new LogWriter(path);
    log.write({ type: "stdout", text: "two" });
  }
  assert.deepEqual(readLog(path, 0).events.map(({ seq, text }) => [seq, text]), [[1, "one"], [2, "two"]]);
});

Deno.test("secrets are masked, also when escaped, and ordinary values are not", () => {
  const env = {
    API_KEY: 'k3y/"quoted"',
    DB: "postgres://app:hunter2hunter2@db/app",
    DB_PASSWORD: "postgres",
    EDITOR: "code --wait",
  };
  const text = `${env.API_KEY} ${JSON.stringify(env.API_KEY)} ${
    encodeURIComponent(env.API_KEY)
  } ${env.DB} postgres code --wait`;
  assert.equal(new Masker(findSecrets(env)).text(text), '[secret] "[secret]" [secret] [secret] postgres code --wait');
});

Deno.test("control codes are spelled out for a terminal", () => {
  assert.equal(printable("a\x1b[2J\r\n\tb\u202e"), "a\\u001b[2J\n\tb\\u202e");
});
