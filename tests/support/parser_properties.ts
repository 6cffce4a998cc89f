import assert from "node:assert/strict";
import * as fc from "fast-check";
import * as z from "zod";
import { parseKeepingDigits } from "../../src/model/exact_json.ts";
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
    "<name>",
    "-->",
    "\n> ",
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
/** What is left of a larger object is no prose. */
const prose = braceless.filter((text) => !/"\s*:[\s[]*$/.test(text));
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

const Deployment = Config.extend({ dry_run: z.boolean().default(false) });
const OLD = JSON.stringify({ repository: "old/app", branch: "old" });
const word = fc.stringMatching(/^[a-z][a-z/. -]{0,8}$/).map((text) => `new-${text}`);
/** `dry_run` is true, so that a default in its place shows. */
const deployment = fc.record({ repository: word, branch: word, dry_run: fc.constant(true) }, { noNullPrototype: true })
  .chain((value) => fc.shuffledSubarray(Object.entries(value), { minLength: 3 }).map(Object.fromEntries));

type Change = (text: string) => string;
const eachLine = (mark: string): Change => (text) => mark + text.replaceAll("\n", `\n${mark}`);

/** Changes to an object that leave it readable. */
const NESTINGS: Change[] = [
  (json) => json,
  (json) => `{"config": ${json}}`,
  (json) => `{"id": 7, "jobs": [{"input": ${json}}]}`,
  (json) => `[${json}]`,
  (json) => JSON.stringify({ body: json }),
  (json) => json.replace("{", "{ # for today\n"),
  (json) => json.replace("{", "{ /* for today */"),
  (json) => json.replace(/\s*\}$/, ",\n}"),
];
/** Changes to the text around it that leave it readable. */
const SETTINGS: Change[] = [
  (text) => `\`\`\`json\n${text}\n\`\`\``,
  (text) => `~~~\n${text}\n~~~`,
  (text) => `Use \`${text}\`, please.`,
  (text) => `<!-- For example: ${OLD} -->\n${text}`,
  (text) => `Format: {"repository": <name>, "branch": <name>}\n${text}`,
  (text) => `Trace {"request_id": "r1"} and \${{ secrets.X }}\n${text}`,
  (text) => text.replaceAll(/\r?\n/g, "\r\n"),
];
/** Changes after which an error is right too. */
const MANGLINGS: Change[] = [
  ...["> ", "+ ", "- ", "# ", "// ", "| ", " * ", "12: "].map(eachLine),
  ...["'", "“", '\\"', '""', "&quot;", "%22", ""].map((quote): Change => (text) => text.replaceAll('"', quote)),
  ...["dryRun", "dry-run", "DRY_RUN", "dry run", "dry_rn", "dyr_run", "dry\\_run"].map((key): Change => (text) =>
    text.replaceAll("dry_run", key)
  ),
  (text) => text.replace("true", "True"),
  (text) => text.replace(/"dry_run": ?true(, "dry_run": false)?/, '"options": {$&}'),
  (text) => text.replace(/"dry_run": ?true/, '$&, "dry_run": false'),
  (text) => text.replaceAll(/[{}]/g, ""),
  (text) => `${text}. Last time: ${OLD}`,
  (text) => `For example ${OLD}. Now:\n${text}`,
];
/** One slip of the hand in the punctuation: a sign is lost, doubled, or has another after it. */
const slip = fc.tuple(fc.nat(), fc.constantFrom("", "$&$&", "$&}", "$&{", "$&,", "$&\n", "$&]")).map(
  ([place, replacement]): Change => (json) => {
    const signs = [...json.matchAll(/[{}:,]|(?<![\w ./-])"(?=[a-z]+_?[a-z]*")|"(?=[,:\n}])/g)];
    const { 0: sign, index } = signs[place % signs.length]!;
    return json.slice(0, index) + sign.replace(/./, replacement) + json.slice(index + 1);
  },
);
const changes = (list: Change[]) => fc.array(fc.constantFrom(...list), { maxLength: 2 });
const changed = (text: string, list: Change[]) => list.reduce((text, change) => change(text), text);

/** Prompts in which `text` is the newest word, and an older object would fit. */
function promptsWith(text: string): string[] {
  const step = (result: string) => [{ task_id: 7, title: `Build ${OLD}`, result }];
  const base = { title: "Deploy", time: "2027-01-02T09:00:00Z", earlierRuns: [], followUp: null, signal: null };
  return [
    text,
    renderPrompt({ ...base, description: text, previousSteps: step(OLD) }),
    renderPrompt({ ...base, description: OLD, followUp: text, previousSteps: [] }),
  ];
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
    prose,
    object,
    indent,
    braceless,
    (before, value, space, after) => {
      const json = JSON.stringify(value, null, space);
      assert.deepEqual(parseInput(before + json + after), parseKeepingDigits(json));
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
    assert.deepEqual(parseInput(loose), parseKeepingDigits(json));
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

  "however an object is nested, quoted or surrounded, it is the input": fc.property(
    deployment,
    indent,
    fc.constantFrom(...NESTINGS),
    changes(SETTINGS),
    fc.constantFrom("", "> ", "> > ", "    "),
    (wanted, space, nest, settings, mark) => {
      const text = eachLine(mark)(changed(nest(JSON.stringify(wanted, null, space)), settings));
      for (const prompt of promptsWith(text)) assert.deepEqual(parseInput(prompt, Deployment), wanted, prompt);
    },
  ),

  "however an object is damaged as well, the result is that object or an error": fc.property(
    deployment,
    indent,
    fc.option(slip),
    fc.constantFrom(...NESTINGS),
    changes(MANGLINGS),
    changes(SETTINGS),
    (wanted, space, slip, nest, manglings, settings) => {
      const json = changed(JSON.stringify(wanted, null, space), slip ? [slip] : []);
      const mangled = changed(nest(json), manglings);
      // With neither a quote nor its opening brace, it is prose.
      fc.pre(/["'“&%]|\{/.test(mangled.replaceAll(OLD, "")));
      for (const prompt of promptsWith(changed(mangled, settings))) {
        for (const schema of [Deployment, Deployment.partial()]) {
          assert.deepEqual(outcome(() => parseInput(prompt, schema)) ?? wanted, wanted, prompt);
        }
      }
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
