import assert from "node:assert/strict";
import * as fc from "fast-check";
import * as z from "zod";
import { renderPrompt } from "../../src/parse/enriched_prompt.ts";
import { ParseError, parseInput, parseOperation } from "../../src/parse/mod.ts";
import { HEADINGS } from "../../src/parse/sections.ts";

const Config = z.object({ repository: z.string(), branch: z.string() });

const PIECES = [
  ..."{}[]\"':,\\/*\n\r `#“\u2028\u00a0\ufeff\0",
  ...[
    "//",
    "/*",
    "*/",
    "```",
    "\n```json\n",
    '{"a":',
    "{a:",
    "branch:",
    '{"branch":',
    '"repository"',
    '"operation"',
    "1e999",
    "null",
    "\\u",
  ],
  ...['"x"', "{}", ",}", "### Task 7: x", ...Object.values(HEADINGS).map((heading) => `\n${heading}\n`)],
];
const piecesOf = (pieces: string[]) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 40, size: "max" });
const hostile = piecesOf(PIECES);
const braceless = piecesOf(PIECES.filter((piece) => !piece.includes("{") && !piece.includes("\n#")));
const config = fc.record({ repository: hostile, branch: hostile }, { noNullPrototype: true });
const object = fc.dictionary(fc.oneof(hostile, fc.string()), fc.oneof(hostile, fc.jsonValue({ maxDepth: 3 })), {
  minKeys: 1,
});
const indent = fc.constantFrom(0, 2, "\t");

const parts = fc.record({
  title: hostile,
  description: hostile,
  time: fc.constant("2027-01-02T09:00:00Z"),
  earlierRuns: fc.array(fc.record({ id: fc.nat(), agent: hostile, status: fc.constant("failed"), summary: hostile }), {
    maxLength: 2,
  }),
  followUp: fc.option(hostile),
  feedback: fc.option(hostile),
  signal: fc.option(object),
  previousSteps: fc.array(fc.record({ task_id: fc.nat(), title: hostile, result: hostile }), { maxLength: 2 }),
});

function outcome(parse: () => unknown) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof ParseError) return null;
    throw error;
  }
}

/** What holds for the prompt parser, by claim. The unit tests sample these, and the fuzzer runs them at length. */
export const PARSER_PROPERTIES = {
  "any text gives an object or a ParseError": fc.property(hostile, (text) => {
    for (const prompt of [text, `{"branch"${text}`, `{"branch":"x"${text}}`, `{"branch":[${text}]}`]) {
      for (
        const parse of [
          () => parseInput(prompt),
          () => parseInput(prompt, Config),
          () => parseOperation(prompt, { x: Config }),
        ]
      ) {
        assert.equal(typeof outcome(parse), "object");
      }
    }
  }),

  "an object comes back whole from any prose": fc.property(
    braceless,
    object,
    indent,
    braceless,
    (before, value, space, after) => {
      const json = JSON.stringify(value, null, space);
      assert.deepEqual(parseInput(before + json + after), JSON.parse(json));
    },
  ),

  "comments and trailing commas change nothing": fc.property(object, hostile, (value, remark) => {
    const line = remark.replace(/[\n\r\u2028]/g, "");
    const json = JSON.stringify(value, null, 2);
    const loose = json.replace(/([^,{[\n])\n(?= *[\]}])/g, "$1,\n").replaceAll(
      "\n",
      () =>
        ` /*${
          remark.replaceAll("*/", "")
            .replaceAll("*", "").replaceAll("#", "")
        }*/ //${line}\r\n`,
    );
    assert.deepEqual(parseInput(loose), JSON.parse(json));
  }),

  "the task's object wins over the signal, earlier runs and steps": fc.property(
    parts,
    config,
    config,
    (given, wanted, other) => {
      const prompt = renderPrompt({
        ...given,
        followUp: null,
        title: "Deploy",
        description: JSON.stringify(wanted),
        signal: other,
      });
      assert.deepEqual(parseInput(prompt, Config), wanted);
    },
  ),

  "a task's object that is cut short never gives way to another": fc.property(
    parts,
    config,
    config,
    fc.nat(),
    (given, wanted, other, cut) => {
      const json = JSON.stringify({ ...wanted, fallback: other });
      const description = json.slice(0, 13 + cut % (json.length - 13));
      const prompt = renderPrompt({ ...given, followUp: null, title: "Deploy", description, signal: other });
      assert.throws(() => parseInput(prompt, Config), /line 3/);
    },
  ),

  "no text can add a heading to the prompt": fc.property(parts, (given) => {
    const lines = renderPrompt(given).split(/[\r\n]/);
    const count = (start: string) => lines.filter((line) => line === start).length;
    const followUp = Boolean(given.followUp?.trim());
    assert.equal(count(HEADINGS.time), 1);
    assert.equal(count(HEADINGS.earlierRuns), Number(followUp || given.earlierRuns.length > 0));
    assert.equal(count(HEADINGS.followUp), Number(followUp));
    assert.equal(count(HEADINGS.signal), Number(given.signal !== null));
    assert.equal(count(HEADINGS.previousSteps), Number(given.previousSteps.length > 0));
    assert.equal(lines.filter((line) => /^### Task \d/.test(line)).length, given.previousSteps.length);
  }),
};
