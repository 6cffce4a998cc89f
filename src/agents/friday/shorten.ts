/** Lines that report a failure, the surest signs first. */
const FAILURES = [
  /\bFAIL(ED|URE)?\b|^\s*not ok\b|\bpanic(ked)?\b|^Traceback|[✗✘✖×●] /,
  /\berror( \w+|\[\w+\])?:|\w(Error|Exception)\b|\bfatal\b|Segmentation fault/,
  /\b(errors?|fail(s|ed|ing|ures?)?|fatal)\b/i,
];
const LINE_LENGTH = 300;
/** Set aside for the notes that say what was left out. */
const NOTES_LENGTH = 300;

/** Saves `text` in the run's temp folder, which the file tools and the shell can both read. */
function save(text: string): string {
  try {
    const path = Deno.makeTempFileSync({ dir: Deno.env.get("TMPDIR"), prefix: "output-", suffix: ".txt" });
    Deno.writeTextFileSync(path, text);
    return `All of it is in ${path} until this run ends: search it, or read it in parts.`;
  } catch {
    return "It could not be saved, so ask for less at a time.";
  }
}

/** As many of the lines that report a failure as fit in `room`, in order. The first of `lines` has the number `first`. */
function failuresIn(lines: string[], { first, room }: { first: number; room: number }): string[] {
  const found = new Map<number, string>();
  let left = room;
  for (const sign of FAILURES) {
    for (const [index, line] of lines.entries()) {
      const at = found.has(index) ? -1 : line.search(sign);
      if (at < 0) continue;
      const from = line.length > LINE_LENGTH ? Math.max(0, at - LINE_LENGTH / 3) : 0;
      const shown = `${first + index}: ${line.slice(from, from + LINE_LENGTH)}`;
      if (shown.length >= left) break;
      left -= shown.length + 1;
      found.set(index, shown);
    }
  }
  return [...found].sort(([a], [b]) => a - b).map(([, shown]) => shown);
}

/** Fits a tool's output in `limit` characters: its start, its end, the failures between them, and where all of it is. */
export function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const room = Math.max(0, limit - NOTES_LENGTH);
  const [headRoom, tailRoom] = [Math.floor(room * 0.25), Math.floor(room * 0.45)];
  const head = text.slice(0, text.lastIndexOf("\n", headRoom) + 1 || headRoom);
  const tailLine = text.indexOf("\n", text.length - tailRoom) + 1;
  // The end of a very long line says more than the few short ones after it.
  const tail = text.slice(tailLine > 0 && text.length - tailLine > tailRoom / 2 ? tailLine : text.length - tailRoom);
  const middle = text.slice(head.length, text.length - tail.length);
  const failures = failuresIn(middle.split("\n"), { first: head.split("\n").length, room: room * 0.3 });
  const note = `[… ${middle.length} characters left out. ${save(text)}`;
  const gap = failures.length > 0 ? `${note} Among them, by line:\n${failures.join("\n")}\n…]` : `${note} …]`;
  return `${head}${gap}\n${tail}`;
}
