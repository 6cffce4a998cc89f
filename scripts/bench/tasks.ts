import { join } from "node:path";
import { PRIORITIES, type Priority } from "../../src/model/task.ts";
import type { World } from "../../tests/support/world.ts";

export interface Sample {
  title: string;
  description: string;
  status: "todo" | "in_progress";
  priority: Priority;
  labels: string[];
}

const VOCABULARY = 20_000;
const LABELS = ["ui", "api", "docs", "build", "auth", "billing", "search", "mobile"];

/** A generator of the same numbers from 0 to 1 for the same seed. */
function numbers(seed: number): () => number {
  return () => (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;
}

function vocabulary(): string[] {
  const random = numbers(7);
  const letter = (letters: string): string => letters.charAt(random() * letters.length);
  const syllable = (): string => letter("bcdfghlmnprstvw") + letter("aeiou");
  const words = new Set<string>();
  while (words.size < VOCABULARY) words.add(Array.from({ length: 2 + random() * 3 }, syllable).join(""));
  return [...words];
}

/** Made-up words, the commonest first. The nth is used about 1/n as often as the first, as in a natural language. */
export const WORDS: readonly string[] = vocabulary();

/** In ten tasks, however many there are. */
export const RARE_WORD = "zyxwv";

/** Tasks of a 5-word title and a 30-word description, every tenth in progress. */
export function generateTasks(count: number, seed = 1): Sample[] {
  const random = numbers(seed * 7_919);
  const words = (length: number): string =>
    Array.from({ length }, () => WORDS[Math.floor(VOCABULARY ** random()) - 1]).join(" ");
  return Array.from({ length: count }, (_, index) => ({
    title: words(5),
    description: index % (count / 10) === 0 ? `${words(29)} ${RARE_WORD}` : words(30),
    status: index % 10 === 0 ? "in_progress" : "todo",
    priority: PRIORITIES[Math.floor(random() * PRIORITIES.length)] ?? "medium",
    labels: LABELS.filter(() => random() < 0.15),
  }));
}

/** Imports `tasks` into the world's project. In an empty store their ids then count from 1. */
export async function loadTasks(world: World, tasks: object[]): Promise<void> {
  const file = join(world.root, "tasks.json");
  const records = tasks.map((task, index) => ({ id: index + 1, ...task }));
  Deno.writeTextFileSync(file, JSON.stringify({ format: "friday-dev", version: 1, tasks: records }));
  await world.json(["import", file, "--project", world.repo]);
}
