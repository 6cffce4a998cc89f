import { Buffer } from "node:buffer";
import { asksForNotes, fridayOn, ROUTER } from "../../tests/support/friday.ts";
import { calls, PROVIDERS } from "../../tests/support/tool_fixtures.ts";
import type { Row } from "./measure.ts";

const MODULES = 30;
const LEAST_SHARE = 96;

function source(module: number): string {
  const functions = Array.from({ length: 130 }, (_, index) => {
    return `/** Scales a reading of sensor ${index}. */\nexport function scale_${module}_${index}(reading) {\n` +
      `  return reading * ${index + 1} + ${module};\n}\n`;
  });
  return functions.join("\n");
}

/** The five calls that the model makes for each module. */
function stepsFor(module: number): [string, object][] {
  const [path, test] = [`src/m${module}.js`, `tests/m${module}.txt`];
  return [
    ["search", { pattern: `scale_${module}_7\\b` }],
    ["read_file", { path }],
    ["edit_file", { path, old_text: "reading * 8 +", new_text: "Math.abs(reading) * 8 +" }],
    ["write_file", { path: test, content: `scale_${module}_7(-1) is ${8 + module}\n` }],
    ["bash", { command: `cat ${test}; grep -n 'function' ${path}` }],
  ];
}

/** A request in the order in which providers cache it, without the marks that only say where to cache. */
function cachedForm(body: string): Buffer {
  const request = JSON.parse(body, (key, value) => key === "cache_control" ? undefined : value);
  const { tools, system, systemInstruction, messages, input, contents } = request;
  return Buffer.from(JSON.stringify([tools, system ?? systemInstruction, messages ?? input ?? contents]));
}

/** The percentage of the requests' bytes that repeat the start of the request before. */
function stableShare(bodies: string[]): number {
  let [stable, all] = [0, 0];
  let previous: Buffer = Buffer.alloc(0);
  for (const request of bodies.values().map(cachedForm)) {
    const differs = request.findIndex((byte, at) => byte !== previous[at]);
    stable += differs < 0 ? request.length : differs;
    all += request.length;
    previous = request;
  }
  return 100 * stable / all;
}

/** Measures what `friday` sends in a task of 150 tool calls, on each protocol. The program must have been bundled. */
export async function benchFriday(): Promise<Row[]> {
  const modules = Array.from({ length: MODULES }, (_, module) => module);
  const files = Object.fromEntries(modules.map((module) => [`src/m${module}.js`, source(module)]));
  const rows: Row[] = [];
  for (const provider of [...PROVIDERS, ROUTER]) {
    const steps = modules.flatMap(stepsFor);
    const task = `${steps.length} calls on ${provider.name}`;
    await using friday = await fridayOn((request) => {
      if (asksForNotes(request)) return { content: `${steps.length} calls remain. `.repeat(100) };
      const step = steps.shift();
      return step ? calls(step) : { content: "Done." };
    }, { provider, files });
    const { status, error, changed_files } = await friday.run();
    if (status !== "succeeded" || changed_files !== 2 * MODULES) {
      throw new Error(`The task of ${task} ${status}, with ${changed_files} files changed: ${error}`);
    }
    const { bodies } = friday;
    const sent = bodies.reduce((sum, body) => sum + Buffer.byteLength(body), 0) / 1e6;
    const share = stableShare(bodies);
    const alone = { reference: NaN, ratio: NaN };
    const target = `at least ${LEAST_SHARE}%`;
    rows.push(
      {
        ...alone,
        measure: `${task}: sent in ${bodies.length} requests`,
        ours: sent,
        unit: "MB",
        target: "",
        met: true,
      },
      { ...alone, measure: `${task}: stable prefix`, ours: share, unit: "%", target, met: share >= LEAST_SHARE },
    );
  }
  return rows;
}
