import type { Store } from "./store.ts";

/** Scripts written without spaces are indexed a character at a time, and found as phrases. */
function separate(text: string): string {
  return text.replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu, " $& ");
}

export function indexTask(
  store: Store,
  task: { id: number; title: string; description: string; labels: string[] },
): void {
  const text = separate([task.title, task.description, ...task.labels].join("\n"));
  store.run("INSERT OR REPLACE INTO task_search (rowid, text) VALUES (CAST(? AS INTEGER), ?)", task.id, text);
}

/** The FTS5 query for tasks that hold every word of `query`, each also as the start of a longer one. */
export function matchExpression(query: string): string {
  const words = query.split(/\s+/).filter((word) => /[\p{L}\p{N}]/u.test(word));
  return words.map((word) => `"${separate(word).replaceAll('"', '""')}"*`).join(" ") || '""';
}
