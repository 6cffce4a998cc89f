import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ServerSchema } from "../../src/config/sections/servers.ts";
import { findTool, nameTools } from "../../src/toolbox/names.ts";

Deno.test("a server loads alike flat and with a nested transport", () => {
  const stdio = { type: "stdio", command: "npx", args: ["x"], env: { A: "b" } };
  assert.deepEqual(ServerSchema.parse({ name: "a", transport: stdio }), ServerSchema.parse({ name: "a", ...stdio }));
  assert.equal(ServerSchema.parse({ name: "a", transport: "streamable-http", url: "https://a.test" }).type, "http");
  const problem = (server: object) => ServerSchema.safeParse({ name: "a", ...server }).error?.message ?? "";
  assert.match(problem({ transport: { command: "x", arg: [] } }), /Unrecognized key.*arg/);
  assert.match(problem({ type: "sse", command: "x" }), /need a url/);
  assert.match(problem({}), /either command or url/);
});

Deno.test("every tool gets a name of its own that models accept, and is found by it", async () => {
  const word = fc.oneof(
    fc.constantFrom("a", "a_", "_a", "a.b", "a_b", "a__a", "x".repeat(60)),
    fc.string({ minLength: 1 }),
  );
  const servers = fc.uniqueArray(fc.tuple(word, fc.uniqueArray(word)), { selector: ([name]) => name });
  await fc.assert(
    fc.property(servers, (list) => {
      const tools = nameTools([], list.map(([name, tools]) => ({ name, tools: tools.map((name) => ({ name })) })));
      for (const tool of tools) {
        assert.match(tool.name, /^[A-Za-z_][\w-]{0,46}$/);
        assert.equal(findTool(tools, tool.name, []), tool);
      }
    }),
    { seed: 1 },
  );
});
