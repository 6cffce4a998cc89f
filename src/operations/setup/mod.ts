import allow from "./allow.ts";
import { configSchema, showConfig } from "./config.ts";
import doctor from "./doctor.ts";
import exportAll from "./export.ts";
import importAll from "./import.ts";
import install from "./install.ts";
import trust from "./trust.ts";

export const SETUP_OPERATIONS = [
  doctor,
  install,
  trust,
  allow,
  showConfig,
  configSchema,
  exportAll,
  importAll,
] as const;
