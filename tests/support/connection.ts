import assert from "node:assert/strict";
import type { Client } from "@modelcontextprotocol/sdk/client/index.js";

/** A JSON answer, read loosely: the assertions are what check its shape. */
export type Answer = ReturnType<typeof JSON.parse>;

/** Calls as a test makes them, over a connected client of any transport. */
export function toolCalls(client: Client) {
  const send = async (name: string, args: object): Promise<Answer> =>
    await client.callTool({ name, arguments: { ...args } }, undefined, { timeout: 180_000 });
  const textOf = (result: Answer): string => result.content.map((part: Answer) => part.text).join("\n");

  /** The structured answer. A refusal throws. */
  async function call(name: string, args: object = {}): Promise<Answer> {
    const result = await send(name, args);
    if (result.isError) throw new Error(`${name} was refused: ${textOf(result)}`);
    return result.structuredContent;
  }

  /** The text of a refusal. An answer throws. */
  async function refusal(name: string, args: object = {}): Promise<string> {
    const result = await send(name, args);
    assert.ok(result.isError, `${name} was not refused: ${textOf(result)}`);
    return textOf(result);
  }

  /** The run, once it has ended. */
  async function finish(runId: number): Promise<Answer> {
    for (let waits = 0;; waits++) {
      const run = await call("get_run", { run_id: runId, wait_seconds: 30 });
      if (run.status !== "queued" && run.status !== "running") return run;
      assert.ok(waits < 6, `Run ${runId} has not ended: ${JSON.stringify(run)}`);
    }
  }

  return { call, refusal, finish };
}
