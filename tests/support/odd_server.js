// An MCP server over stdio that misbehaves in the way that its first argument names.
import process from "node:process";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const [mode, label] = process.argv.slice(2);
const send = (id, result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
const text = (text, more) => ({ content: [{ type: "text", text }], ...more });
const TOOLS = {
  search: () => text(JSON.stringify({ from: label })),
  plain: () => text("just words"),
  list: () => text("[1, 2]"),
  structured: () => text("ignored", { structuredContent: { n: 1 } }),
  fail: () => text("the index is locked", { isError: true }),
  huge: () => text("x".repeat(9 * 1024 * 1024)),
  where: () => text(JSON.stringify({ cwd: process.cwd(), path: process.env.PATH, token: process.env.API_TOKEN })),
  hang: () => undefined,
  die: () => {
    console.error("out of memory");
    process.exit(3);
  },
};

if (mode === "crash") throw new Error(`cannot log in with ${process.env.API_TOKEN}`);
if (mode === "banner") console.log('Welcome!\n{"level": "info"}\n');
if (mode === "stubborn") {
  process.on("SIGTERM", () => {});
  spawn("sleep", ["600"], { detached: true, stdio: "inherit" });
}
if (mode === "stubborn" || mode === "mute") setInterval(() => {}, 1000);

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (mode === "mute" || id === undefined) continue;
  if (method === "initialize") {
    send(id, {
      protocolVersion: params.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: mode, version: "1" },
    });
  } else if (method === "tools/list") {
    const names = mode === "cursor" ? [params?.cursor ? "plain" : "search"] : Object.keys(TOOLS);
    const tools = names.map((name) => ({ name, inputSchema: { type: "object" } }));
    send(id, { tools, nextCursor: mode === "cursor" ? "again" : undefined });
  } else {
    const result = TOOLS[params.name]();
    if (result) send(id, result);
  }
}
