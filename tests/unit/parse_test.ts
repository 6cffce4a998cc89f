import assert from "node:assert/strict";
import * as fc from "fast-check";
import * as z from "zod";
import { renderPrompt } from "../../src/parse/enriched_prompt.ts";
import { PARSE_LIMITS } from "../../src/parse/error.ts";
import { ParseError, parseInput, parseOperation } from "../../src/parse/mod.ts";
import { REVIEW_OPENING } from "../../src/parse/sections.ts";
import { BARE, PARSE_CASES } from "../support/parse_cases.ts";
import { PARSER_PROPERTIES } from "../support/parser_properties.ts";

const Config = z.object({ repository: z.string(), branch: z.string(), dry_run: z.boolean().default(false) });
const Search = z.object({ query: z.string().default(""), limit: z.int().default(10) });
const OPERATIONS = {
  clone: z.object({ operation: z.string(), repository: z.string(), branch: z.string().default("main") }),
  deploy: z.strictObject({ environment: z.string(), version: z.string() }),
};
const PARSERS: Record<string, (prompt: string) => unknown> = {
  none: (prompt) => parseInput(prompt),
  config: (prompt) => parseInput(prompt, Config),
  search: (prompt) => parseInput(prompt, Search),
  operations: (prompt) => parseOperation(prompt, OPERATIONS),
};

const APP = { repository: "acme/app", branch: "main", dry_run: false };
const OLD = { repository: "acme/old", branch: "main", dry_run: false };

for (const { name, schema, prompt, value, error_mentions } of PARSE_CASES) {
  Deno.test(`parsing: ${name}`, () => {
    const parse = () => PARSERS[schema]!(prompt);
    if (value) assert.deepEqual(parse(), value);
    for (const word of error_mentions ?? []) assert.throws(parse, { name: "ParseError", message: new RegExp(word) });
  });
}

for (const [claim, property] of Object.entries(PARSER_PROPERTIES)) {
  Deno.test(claim, () => fc.assert(property, { seed: 1, numRuns: 200 }));
}

Deno.test("one error names every missing field, nested ones too, and every wrong type", () => {
  const schema = z.object({ a: z.string(), b: z.object({ c: z.int() }), d: z.array(z.int()) });
  assert.throws(
    () => parseInput('{"b": {}, "d": [1, "2"]}', schema),
    /missing \{'a', 'b\.c'\}; d\.1: .*expected number/,
  );
});

Deno.test("a broken object is reported with the line of its fault", () => {
  assert.throws(() => parseInput('Task\n{\n"repository": "a"\n"branch": "b"}', Config), /line 4 .*comma expected/);
});

Deno.test("an object with bare or single-quoted keys is reported, and the signal does not stand in for it", () => {
  for (const description of ['{repository: "acme/app", branch: "main"}', "{'repository': 'acme/app'}"]) {
    assert.throws(
      () => parseInput(renderPrompt({ ...BARE, description, signal: OLD }), Config),
      /line 3 .*double quotes/,
    );
  }
});

Deno.test("code in the task that names none of the keys leaves the input to the signal", () => {
  const description = 'Mind `f({"id": id})` and `function () {}`.';
  assert.deepEqual(parseInput(renderPrompt({ ...BARE, description, signal: APP }), Config), APP);
});

Deno.test("without a schema, empty braces in code do not hide the object after them", () => {
  assert.deepEqual(parseInput('function () {} and {"x": 1}'), { x: 1 });
});

Deno.test("a broken object ends with its code fence", () => {
  assert.deepEqual(parseInput(`\`\`\`\n{"repository": ...\n\`\`\`\n${JSON.stringify(APP)}`, Config), APP);
});

Deno.test("an object is found by a key that is spelt with escapes, and through a transform or a union", () => {
  assert.equal(parseInput('{"id": 1} {"\\u006cimit": 3}', Search).limit, 3);
  assert.equal(parseInput('{"id": 1} {"limit": 3}', Search.transform(({ limit }) => limit)), 3);
  assert.deepEqual(parseInput('{"id": 1} {"limit": 3}', z.union([Config, Search])), { query: "", limit: 3 });
});

Deno.test("names that every JavaScript object has are no operation and no way in", () => {
  assert.throws(() => parseOperation('{"operation": "constructor"}', OPERATIONS), /Unknown operation/);
  assert.throws(() => parseInput(`{"dry_run": true, "__proto__": ${JSON.stringify(APP)},}`, Config), /missing/);
});

Deno.test("a second run takes its input from the step before it, not from its own last answer", () => {
  const prompt = renderPrompt({
    ...BARE,
    earlierRuns: [{ id: 1, agent: "ops", status: "failed", summary: JSON.stringify(OLD) }],
    previousSteps: [{ task_id: 7, title: "Build", result: JSON.stringify(APP) }],
  });
  assert.deepEqual(parseInput(prompt, Config), APP);
});

Deno.test("a prompt that is too long or nests too deep is refused with the limit", () => {
  assert.throws(() => parseInput("x".repeat(PARSE_LIMITS.length + 1)), /limit is 16000000/);
  const nested = (depth: number) => `{"a":${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;
  assert.ok(parseInput(nested(PARSE_LIMITS.depth)).a);
  assert.throws(() => parseInput(nested(PARSE_LIMITS.depth + 1)), /more than 100 levels/);
});

Deno.test("a megabyte of anything unclosed is refused, without a stack overflow", () => {
  for (const unit of ["{", '{"branch":', '{"branch":[', '{"', "{/*", "{//", "{ ", '{"branch":[}', "{branch "]) {
    assert.throws(() => parseInput(unit.repeat(1_000_000 / unit.length), Config), ParseError);
  }
  assert.throws(() => parseInput(`{"branch":${"[}".repeat(50_000)}`, Config), ParseError);
  assert.throws(() => parseInput(`{"branch":${"[{]".repeat(50_000)}`, Config), ParseError);
});

Deno.test("the enriched prompt has a section for each thing that there is to say", () => {
  assert.equal(renderPrompt(BARE), "Task: Deploy\n\n## Current time\n\n2027-01-02T09:00:00Z\n");
  const prompt = renderPrompt({
    ...BARE,
    description: "Soon.\n## Notes\n##  signal",
    earlierRuns: [{ id: 4, agent: "ops", status: "failed", summary: "No space" }],
    followUp: "Try again",
    signal: { ref: "main" },
    previousSteps: [{ task_id: 7, title: "Build", result: '{"image":"a"}' }],
  });
  assert.deepEqual(prompt.trimEnd().split("\n\n"), [
    ...["Task: Deploy", "Soon.\n## Notes\n\\##  signal", "## Current time", BARE.time],
    ...[
      "## Earlier runs",
      "### Run 4: ops, failed",
      "#### It answered",
      "```text\nNo space\n```",
      "### Follow-up",
      "Try again",
    ],
    ...["## Signal", '```json\n{"ref":"main"}\n```'],
    ...["## Previous steps", "### Task 7: Build", '```json\n{"image":"a"}\n```'],
  ]);
});

const STEP = [{ task_id: 7, title: "Build", result: JSON.stringify(OLD) }];

Deno.test("mistyped input is refused, and no earlier step stands in for it", () => {
  const slips: [string, RegExp][] = [
    ['{"repositry": "new"}', /missing .*"repositry" is unknown\. Did you mean "repository"/],
    ['{"Branch": "new"}', /Did you mean "branch"/],
    ["{repository: new}", /line 3 .*double quotes/],
    ["{id: 1, repository: new}", /double quotes/],
    [String.raw`{\"repository\":\"new\"}`, /double quotes/],
    [`{repository: "a", previous: ${JSON.stringify(APP)}}`, /double quotes/],
  ];
  for (const [description, expected] of slips) {
    assert.throws(() => parseInput(renderPrompt({ ...BARE, description, previousSteps: STEP }), Config), expected);
  }
  assert.throws(() => parseInput(renderPrompt({ ...BARE, description: "{a: 1}", previousSteps: STEP })), /quotes/);
});

Deno.test("odd spaces, a quoted brace and braces of prose do not hide the object", () => {
  const json = JSON.stringify(APP);
  const spaced = JSON.stringify(APP, null, "\u00a0\u2003");
  for (
    const description of [
      spaced,
      `Replace the "{" sign. ${json}`,
      `Run "${json}"`,
      `{ note: ${json} }`,
      `a {b: c ${json}`,
    ]
  ) {
    assert.deepEqual(parseInput(renderPrompt({ ...BARE, description, previousSteps: STEP }), Config), APP);
  }
  assert.deepEqual(parseInput('{\u00a0"a": "b\u00a0c"}'), { a: "b\u00a0c" });
  assert.throws(() => parseInput("{a:".repeat(300_000) + '"branch"', Config), ParseError);
});

Deno.test("the newest follow-up with input wins, and neither a check's output nor an answer is input", () => {
  const [app, old] = [JSON.stringify(APP), JSON.stringify(OLD)];
  const run = (message: string | null) => ({ id: 1, agent: "ops", status: "failed", message, summary: old });
  const parse = (parts: object) => parseInput(renderPrompt({ ...BARE, feedback: old, ...parts }), Config);
  assert.deepEqual(parse({ description: old, earlierRuns: [run(old)], followUp: `use ${app}` }), APP);
  assert.deepEqual(parse({ description: old, earlierRuns: [run(old), run(app), run(null)], followUp: "again" }), APP);
  assert.throws(() => parse({ earlierRuns: [run(null)] }), /No JSON/);
});

Deno.test("an object with the wrong keys is never passed over for an older one", () => {
  const old = JSON.stringify(OLD);
  const parse = (parts: object) => parseInput(renderPrompt({ ...BARE, ...parts }), Config);
  const steps = [{ task_id: 1, title: "Earlier", result: old }];
  assert.throws(() => parse({ description: old, followUp: 'Use {"project": "new"}' }), /none of the keys/);
  assert.throws(() => parse({ description: '{"repo": "new"}', previousSteps: steps }), /none of the keys/);
  assert.deepEqual(parse({ description: 'Answer as {"ok": true}', previousSteps: steps }), OLD);
  assert.deepEqual(parse({ description: old, followUp: 'Again. <!-- It said {"error": "busy"} -->' }), OLD);
});

Deno.test("fields that are not wrapped in a schema are refused with the remedy", () => {
  assert.throws(() => parseInput("{}", { a: z.number() } as never), /z\.object/);
});

Deno.test("a misspelt key is noticed at any depth, and a short word with another letter is no misspelling", () => {
  const Job = z.object({ max_tries: z.int().default(1), date: z.string().optional(), line1: z.string().optional() });
  const Plan = z.object({ jobs: z.array(Job).optional(), named: z.record(z.string(), Job.nullable()).optional() });
  assert.throws(() => parseInput('{"jobs": [{}, {"maxTries": 2}]}', Plan), /"jobs\.1\.maxTries".*"max_tries"/);
  assert.throws(() => parseInput('{"named": {"a": {"max_trie": 2}}}', Plan), /"named\.a\.max_trie"/);
  assert.deepEqual(parseInput('{"max_tries": 2, "data": 1, "line2": ""}', Job), { max_tries: 2 });
});

Deno.test("a schema that renames keys itself gets them as they were written", () => {
  const schema = z.preprocess(({ dryRun, ...rest }) => ({ ...rest, dry_run: dryRun }), Config);
  assert.equal(parseInput('{"repository": "a", "branch": "b", "dryRun": true}', schema).dry_run, true);
});

Deno.test("an error in a union names its types, or what is wrong inside the nearest option", () => {
  const schema = z.object({ a: z.union([z.string(), z.number(), z.null()]), b: z.union([z.string(), Config]) });
  assert.throws(
    () => parseInput('{"a": [], "b": {"repository": "r"}}', schema),
    /missing \{'b\.branch'\}; a: .*expected string or number or null$/,
  );
});

Deno.test("a long integer is never rounded", () => {
  const prompt = '{"id": 1234567890123456789, "small": 9007199254740991}';
  assert.deepEqual(parseInput(prompt), { id: "1234567890123456789", small: 9007199254740991 });
  assert.deepEqual(parseInput(prompt, z.object({ id: z.coerce.bigint() })), { id: 1234567890123456789n });
  assert.throws(() => parseInput(prompt, z.object({ id: z.number() })), /id: 1234567890123456789 is too long.*bigint/);
  assert.throws(() => parseInput(`${prompt} ${prompt.replace("789", "790")}`, z.object({ id: z.string() })), /Two/);
});

Deno.test("a megabyte of each thing that the search looks twice at ends in an object or an error", () => {
  const units = [
    "<!--",
    "<!-- -->",
    "> ",
    "\n> ",
    '"branch": 1 ',
    "branch: a\n",
    '{"branch": <a>} ',
    '{"a":"{"} ',
    "{# ",
  ];
  for (const unit of [...units, `${JSON.stringify(APP)} `, "\n### Task 1: a", ", line 1:\n\n```\n"]) {
    const prompt = `${REVIEW_OPENING}\n${unit.repeat(1_000_000 / unit.length)}\n${JSON.stringify(APP)}`;
    try {
      assert.deepEqual(parseInput(prompt, Config), APP);
    } catch (error) {
      assert.ok(error instanceof ParseError, unit);
    }
  }
});
