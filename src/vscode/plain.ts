import { printable } from "../model/text.ts";

/** `text` for a label or a notice. The editor would draw `$(name)` as an icon, and make `[a](command:b)` a button. */
export function plain(text: string): string {
  return printable(text).replace(/([$\]])\(/g, "$1\u200b(");
}
