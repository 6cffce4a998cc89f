/** Runs the section that its argument names, and prints its table. The exit status is 2 if a target was missed. */
import { table } from "../docs/markdown.ts";
import { figure, type Row } from "./measure.ts";
import { SECTIONS } from "./sections.ts";

function render(rows: Row[]): string {
  const cells = rows.map(({ measure, ours, reference, ratio, target, met, unit = "ms" }) => [
    measure,
    `${figure(ours)} ${unit}`,
    ...Number.isNaN(reference) ? ["", ""] : [`${figure(reference)} ${unit}`, ratio.toFixed(2)],
    met ? target : `${target}: **missed**`,
  ]);
  return table(["Measure", "Ours", "Reference", "Ratio", "Target"], cells);
}

const [name = ""] = Deno.args;
const bench = await SECTIONS[name]?.load();
const result = await bench?.() ?? [];
console.log(`\n## ${name}\n\n${typeof result === "string" ? result : render(result)}`);
Deno.exit(typeof result === "string" || result.every(({ met }) => met) ? 0 : 2);
