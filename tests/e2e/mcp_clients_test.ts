import assert from "node:assert/strict";
import { createServer, request as httpRequest } from "node:http";
import { dirname, join } from "node:path";
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { run } from "../../scripts/shell.ts";
import { bearer } from "../support/mcp.ts";
import { toolPath } from "../support/tools.ts";
import { type Answer, createWorld, PROGRAM, type World } from "../support/world.ts";

const SCENARIOS = [
  "server-initialize",
  "ping",
  "logging-set-level",
  "tools-list",
  "resources-list",
  "prompts-list",
  "server-sse-multiple-streams",
  "dns-rebinding-protection",
];

async function runTool(world: World, tool: "inspector" | "conformance", args: string[]): Promise<string> {
  const env = {
    ...world.env,
    PATH: `${dirname(await toolPath("node"))}:${world.env.PATH}`,
    NODE_COMPILE_CACHE: join(world.root, "node"),
  };
  return await run(await toolPath(tool), args, { cwd: world.repo, env, clearEnv: true });
}

Deno.test("a second, independent client works over each transport, also when it negotiates the version", async () => {
  await using world = await createWorld();
  const { url, token } = await world.serve();
  const options = { requestInit: { headers: bearer(token) } };
  const transports = {
    stdio: () => new StdioClientTransport({ command: PROGRAM, args: ["--mcp"], cwd: world.repo, env: world.env }),
    http: () => new StreamableHTTPClientTransport(new URL(`${url}/mcp`), options),
    sse: () => new SSEClientTransport(new URL(`${url}/sse`), options),
  };
  for (const [title, open] of Object.entries(transports)) {
    for (const settings of [{}, { versionNegotiation: { mode: "auto" } } as const]) {
      const client = new Client({ name: "tests", version: "1.0.0" }, settings);
      await using _ = { [Symbol.asyncDispose]: () => client.close() };
      await client.connect(open());
      assert.ok((await client.listTools()).tools.some(({ name }) => name === "run_agent"));
      const created: Answer = await client.callTool({ name: "create_task", arguments: { title } });
      const { contents }: Answer = await client.readResource({ uri: `task://${created.structuredContent.id}` });
      assert.equal(JSON.parse(contents[0].text).title, title);
      assert.match(JSON.stringify(await client.getPrompt({ name: "review-code" })), /README/);
    }
  }
});

Deno.test("the MCP Inspector creates a task over each transport", async () => {
  await using world = await createWorld();
  const { url, token, api } = await world.serve();
  const header = ["--header", `Authorization: Bearer ${token}`];
  const targets = {
    stdio: [PROGRAM, "--mcp", "--"],
    http: [`${url}/mcp`, "--transport", "http", ...header],
    sse: [`${url}/sse`, "--transport", "sse", ...header],
  };
  for (const [title, target] of Object.entries(targets)) {
    const call = ["--method", "tools/call", "--tool-name", "create_task", "--tool-arg", `title=${title}`];
    const output = await runTool(world, "inspector", ["--cli", ...target, ...call]);
    assert.equal(JSON.parse(output).structuredContent.title, title);
  }
  assert.equal((await api("list_tasks")).total, 3);
});

Deno.test("the official conformance scenarios pass", async (t) => {
  await using world = await createWorld();
  const { url, token } = await world.serve();
  // The suite cannot send a token. This adds one and passes on all else, Host and Origin included.
  await using proxy = createServer((incoming, outgoing) => {
    const options = { method: incoming.method, headers: { ...incoming.headers, ...bearer(token) }, agent: false };
    const forwarded = httpRequest(url + incoming.url, options, (response) => {
      outgoing.writeHead(response.statusCode!, response.headers).flushHeaders();
      response.on("error", () => {}).pipe(outgoing);
    });
    outgoing.on("close", () => forwarded.destroy());
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  await new Promise<void>((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  const target = `http://127.0.0.1:${(proxy.address() as Answer).port}/mcp`;
  for (const scenario of SCENARIOS) {
    await t.step(scenario, async () => {
      const output = await runTool(world, "conformance", ["server", "--url", target, "--scenario", scenario]);
      assert.match(output, /Passed: ([1-9]\d*)\/\1, 0 failed/);
    });
  }
});
