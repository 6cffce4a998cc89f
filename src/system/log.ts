import { printable } from "../model/text.ts";
import type { Environment } from "./environment.ts";
import type { Masker } from "./secrets.ts";

const LEVELS = ["error", "warn", "info", "debug"] as const;

/** friday-dev's own diagnostics. They go to stderr, since stdout may belong to a protocol. */
export type Logger = Record<typeof LEVELS[number], (message: string) => void>;

/** Reads the level from `FRIDAY_DEV_LOG`, else `RUST_LOG`; `name=level` counts as `level`. The default is `warn`. */
export function createLogger(env: Environment, masker: Masker): Logger {
  const setting = (env.FRIDAY_DEV_LOG || env.RUST_LOG || "warn").toLowerCase().replace(/trace|^1$|^true$/, "debug");
  const threshold = LEVELS.findLastIndex((level) => setting.includes(level));
  const at = (level: keyof Logger) => (message: string): void => {
    if (LEVELS.indexOf(level) > threshold) return;
    console.error("%s", `${new Date().toISOString()} ${level} ${printable(masker.text(message))}`);
  };
  return { error: at("error"), warn: at("warn"), info: at("info"), debug: at("debug") };
}
