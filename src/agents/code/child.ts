const WORKER = "friday-agent";

/**
 * The process of a TypeScript agent. The compiled program cannot change its own permissions, so the agent runs in a
 * worker with those in `args`, as JSON.
 */
export function agentChild([permissions = '"none"']: string[]): Promise<number> {
  const worker = new Worker(import.meta.url, {
    type: "module",
    name: WORKER,
    deno: { permissions: JSON.parse(permissions) },
  } as WorkerOptions);
  return new Promise((resolve) => worker.onmessage = ({ data }) => resolve(Number(data) || 0));
}

// A bundle has no file of a known name to start a worker from, so this module is its entry too.
if (self.name === WORKER) await (await import("./runtime/worker.ts")).agentWorker();
