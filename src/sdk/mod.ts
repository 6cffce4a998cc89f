/** What the author of a TypeScript agent imports, as `friday-dev/sdk`. */

export * as z from "zod";
export * from "./core.ts";
