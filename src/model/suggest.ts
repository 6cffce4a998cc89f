import { distance } from "fastest-levenshtein";

/** ` Did you mean "…"?` for the choice nearest to a mistyped `word`, or nothing if none is near. */
export function didYouMean(word: string, choices: Iterable<string>): string {
  const plain = (text: string): string => text.slice(0, 100).toLowerCase().replace(/[-_]/g, "");
  const [nearest] = [...choices]
    .map((choice) => ({ choice, gap: distance(plain(word), plain(choice)) }))
    .sort((a, b) => a.gap - b.gap);
  return nearest && nearest.gap <= Math.max(2, nearest.choice.length / 3) ? ` Did you mean "${nearest.choice}"?` : "";
}
