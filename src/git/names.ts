const SHOWN = 50;

/** File names for a message: the first few, and how many more there are. */
export function nameFiles(files: string[]): string {
  return files.slice(0, SHOWN).join(", ") + (files.length > SHOWN ? ` and ${files.length - SHOWN} more` : "");
}
