import { registerHooks } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { CodeAgent } from "../../../sdk/agent.ts";
import * as sdk from "../../../sdk/mod.ts";
import { serve } from "./serve.ts";

const SDK = "friday-dev/sdk";
const SDK_URL = "friday-dev:sdk";
const IMPORTABLE = /^(\.{0,2}\/|(file|node|data|blob):)/;

/** Lets the agent import the SDK from this program, and no file that it may not read. */
function hookImports(exports: object): void {
  Object.assign(globalThis, { [Symbol.for(SDK)]: exports });
  const source = `export const { ${Object.keys(exports).join(", ")} } = globalThis[Symbol.for("${SDK}")];`;
  registerHooks({
    resolve(specifier, context, next) {
      if (specifier === SDK) return { url: SDK_URL, shortCircuit: true };
      if (IMPORTABLE.test(specifier)) return next(specifier, context);
      throw new Error(`Cannot import "${specifier}". An agent can import "${SDK}", node: modules and files beside it.`);
    },
    load(url, context, next) {
      if (url === SDK_URL) return { format: "module", source, shortCircuit: true };
      // Deno checks no permission for a static import.
      if (
        url.startsWith("file:") &&
        Deno.permissions.querySync({ name: "read", path: fileURLToPath(url) }).state !== "granted"
      ) {
        throw new Error(`Cannot import ${fileURLToPath(url)}: it is outside what the agent may read.`);
      }
      return next(url, context);
    },
  });
}

async function loadAgent(file: string | null): Promise<CodeAgent | null> {
  if (file === null) return (await import("../../friday/agent.ts")).default;
  const declared = new Set<unknown>();
  const agent: typeof sdk.agent = (declaration, handler) => {
    if (typeof handler !== "function") throw new TypeError("agent() takes a declaration, then a function.");
    const made = sdk.agent(declaration, handler);
    declared.add(made);
    return made;
  };
  hookImports({ ...sdk, agent });
  const { default: exported } = await import(pathToFileURL(file).href);
  if (declared.has(exported)) return exported;
  if (declared.size === 0) return null;
  throw new Error('The agent is not the default export. Write "export default agent(...)".');
}

/** The thread in which a TypeScript agent runs. */
export async function agentWorker(): Promise<void> {
  const { exit } = Deno;
  // Here `Deno.exit` ends only the thread, and the process would wait for ever.
  Deno.exit = (code = 0) => {
    (self as unknown as MessagePort).postMessage(code);
    return exit(code);
  };
  await serve(loadAgent);
  Deno.exit(0);
}
