/** The main job, with no key: a real MCP client hands work to a code agent in a scratch repository. */
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { openApp } from "../src/app.ts";
import { isActive } from "../src/model/run.ts";
import type { Api } from "../src/operations/catalog.ts";
import { sandboxProblem } from "../src/sandbox/confine.ts";
import { makeFolder } from "../src/system/files.ts";
import { bundleApp, DENO_ARGS } from "./build/app.ts";
import { main, ROOT, run, scratchFolder } from "./shell.ts";

const CHECK = `grep -q "^## $(sed -n 's/.*"version": "\\(.*\\)".*/\\1/p' package.json) " CHANGELOG.md`;

function heading(text: string): void {
  console.log(`\n%c${text}`, "font-weight: bold");
}

function release(bump: string, note: string): { title: string; description: string } {
  return { title: `Release: ${note}`, description: JSON.stringify({ bump, notes: [note] }) };
}

await main(async () => {
  using scratch = scratchFolder();
  const [app, home, repo] = [
    join(scratch.path, "app"),
    join(scratch.path, "home"),
    makeFolder(join(scratch.path, "shop")),
  ];
  const env = { PATH: Deno.env.get("PATH") ?? "", HOME: scratch.path, FRIDAY_DEV_HOME: home };
  const git = (...args: string[]): Promise<string> => run("git", args, { cwd: repo, env, clearEnv: true });
  await bundleApp(app);

  Deno.writeTextFileSync(join(scratch.path, ".gitconfig"), "[user]\n\tname = Demo\n\temail = demo@example.com\n");
  Deno.writeTextFileSync(join(repo, "package.json"), '{\n  "name": "shop",\n  "version": "1.0.0"\n}\n');
  await git("init", "--initial-branch=main");
  await git("add", ".");
  await git("commit", "--message=Start the shop");
  Deno.copyFileSync(join(ROOT, "examples", "release.ts"), join(makeFolder(join(home, "agents")), "release.ts"));
  // A TypeScript agent confines itself, but a check is a shell command and needs the sandbox.
  const noSandbox = await sandboxProblem(openApp(env).settings());
  if (noSandbox) console.log(`This demo runs without a check. ${noSandbox}`);
  else Deno.writeTextFileSync(join(home, "config.json"), JSON.stringify({ check: CHECK }));

  const client = new Client({ name: "demo", version: "1.0.0" });
  const args = [...DENO_ARGS, join(app, "friday-dev"), "--mcp"];
  await client.connect(new StdioClientTransport({ command: Deno.execPath(), args, cwd: repo, env }));
  await using _connection = { [Symbol.asyncDispose]: () => client.close() };

  async function call<Name extends keyof Api>(name: Name, input: Api[Name]["input"]): Promise<Api[Name]["output"]> {
    console.log("%c%s", "color: gray", `> ${name} ${JSON.stringify(input)}`);
    const answer = await client.callTool({ name, arguments: { ...input } });
    if (answer.isError) throw new Error(`${name} was refused: ${JSON.stringify(answer.content)}`);
    return answer.structuredContent as Api[Name]["output"];
  }

  heading("One task: run an agent, read its log and its diff, and merge");
  const { id: task_id } = await call("create_task", release("patch", "Fix the cart total"));
  let result = await call("run_agent", { task_id, agent: "release" });
  while (isActive(result)) result = await call("get_run", { run_id: result.id, wait_seconds: 50 });
  for (const { type, text } of (await call("get_logs", { task_id })).events) console.log(`  ${type.padEnd(9)}${text}`);
  if (result.status !== "succeeded") throw new Error(`The run ${result.status}: ${result.error}`);
  console.log((await call("get_diff", { task_id })).patch);
  await call("merge_task", { task_id });

  heading("A plan: two tasks in dependency order, each checked and merged");
  const first = await call("create_task", release("minor", "Add gift cards"));
  const second = await call("create_task", { ...release("major", "Drop the old checkout"), depends_on: [first.id] });
  let plan = await call("run_plan", { task_ids: [first.id, second.id], agent: "release", into: "main" });
  while (plan.status === "running") plan = await call("get_plan", { plan_id: plan.id, wait_seconds: 50 });
  for (const step of plan.steps) {
    const { check } = await call("get_run", { run_id: step.run_id ?? result.id });
    console.log(`  ${step.title}: ${check?.passed ? "check passed, " : ""}${step.error ?? step.state}`);
  }
  if (plan.status !== "succeeded") throw new Error(`The plan ${plan.status}: ${plan.error}`);

  heading("On main");
  console.log(`${await git("log", "--oneline")}\n${await git("show", "main:CHANGELOG.md")}`);
});
