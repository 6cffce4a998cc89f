import { effect } from "@preact/signals";
import { stored } from "../stored.ts";

export const THEMES = ["system", "light", "dark"] as const;
export const theme = stored<typeof THEMES[number]>("theme", "system");

export function followTheme(): void {
  effect(() => void (document.documentElement.dataset.theme = theme.value));
}
