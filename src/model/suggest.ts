import { distance } from "fastest-levenshtein";

/** The choice that a mistyped `word` most likely means, if any is near. */
export function nearest(word: string, choices: Iterable<string>): string | undefined {
  const plain = (text: string): string => text.slice(0, 100).toLowerCase().replace(/[-_]/g, "");
  const [best] = [...choices]
    .map((choice) => ({ choice, gap: distance(plain(word), plain(choice)) }))
    .sort((a, b) => a.gap - b.gap);
  return best && best.gap <= Math.max(2, best.choice.length / 3) ? best.choice : undefined;
}

/** ` Did you mean "…"?` for the `nearest` choice, or nothing. */
export function didYouMean(word: string, choices: Iterable<string>): string {
  const choice = nearest(word, choices);
  return choice === undefined ? "" : ` Did you mean "${choice}"?`;
}
