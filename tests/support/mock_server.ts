import { setTimeout as sleep } from "node:timers/promises";
import type { LLMock } from "@copilotkit/aimock";

/** Stops a scripted model. Its own `stop` can wait for ever on a connection that the client keeps alive. */
export async function stopMock(mock: LLMock): Promise<void> {
  const stopped = new AbortController();
  await Promise.race([mock.stop(), sleep(500, undefined, stopped)]);
  stopped.abort();
}
