import assert from "node:assert/strict";
import { findOperation } from "../../src/operations/catalog.ts";
import type { Operation } from "../../src/operations/operation.ts";
import type { Answer } from "../../tests/support/world.ts";
import { table } from "../docs/markdown.ts";
import { type Case, CASES, type Fixture, openFixture, type Size } from "./cases.ts";
import { figure, sample, time } from "./measure.ts";

const SMALL: Size = { tasks: 10, dependencies: 2, files: 10, changed: 1, events: 100 };
const LARGE: Size = { tasks: 10_000, dependencies: 1_000, files: 50_000, changed: 100, events: 100_000 };

type Caller = (fixture: Fixture, input: object) => Promise<Answer>;

/** How each front end calls `operation`. Undefined where it does not offer it. */
function callers({ name, audience, command }: Operation): (Caller | undefined)[] {
  const flags = (input: object): string[] =>
    Object.entries(input).map(([field, value]) => `--${field.replaceAll("_", "-")}=${value}`);
  return [
    audience === "model" ? ({ server }, input) => server.call(name, input) : undefined,
    audience === "person" ? undefined : ({ api }, input) => api(name, input),
    command && (({ world }, input) => world.json([...command.words.split(" "), ...flags(input)])),
  ];
}

async function timeCall({ operation, input, check }: Case, call: Caller, fixture: Fixture): Promise<number> {
  const given = await input(fixture);
  let answer: Answer;
  const took = await time(async () => answer = await call(fixture, given));
  assert.ok(await check(answer, fixture), `${operation} gave a wrong answer.`);
  return took;
}

/** Times every operation through each front end, in a small project and in a large one. These have no targets. */
export async function benchOperations(): Promise<string> {
  await using small = await openFixture(SMALL);
  await using large = await openFixture(LARGE);
  const rows: string[][] = [];
  for (const each of CASES) {
    const row = [`\`${each.operation}\``];
    for (const call of callers(findOperation(each.operation) as Operation)) {
      const probes = call ? [small, large].map((fixture) => () => timeCall(each, call, fixture)) : [];
      row.push((await sample(each.costly ? 1 : 5, ...probes)).map(figure).join(" / "));
    }
    rows.push(row);
  }
  return table(["Milliseconds, small / large", "MCP", "HTTP", "Command line"], rows);
}
