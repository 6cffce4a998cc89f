import project from "../../deno.json" with { type: "json" };
import { DENO_ARGS } from "../build/app.ts";

/** Deno runs the bundle. zod is for `friday-dev/sdk`, whose types are written in terms of it. */
export const DEPENDENCIES: Record<string, string> = {
  deno: "2.9.6",
  zod: project.imports.zod.replace("npm:zod@", ""),
};

/** The npm package's package.json. */
export const MANIFEST = {
  name: "friday-dev",
  version: project.version,
  description: "Hand tasks to coding agents from your editor and get back checked, mergeable work",
  keywords: ["mcp", "mcp-server", "coding-agents", "tasks", "git-worktree"],
  license: project.license,
  type: "module",
  bin: { "friday-dev": "bin/friday-dev.js" },
  exports: { "./sdk": { types: "./sdk/mod.d.ts", default: "./sdk/mod.js" }, "./package.json": "./package.json" },
  scripts: { postinstall: "node bin/postinstall.js" },
  engines: { node: ">=18" },
  dependencies: DEPENDENCIES,
  denoArgs: DENO_ARGS,
} as const;
