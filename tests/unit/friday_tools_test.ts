import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { loadConversation, saveConversation } from "../../src/agents/friday/conversation.ts";
import { readTool, writeTools } from "../../src/agents/friday/file_tools.ts";
import { nestedInstructions, systemPrompt } from "../../src/agents/friday/instructions.ts";
import { replaceText } from "../../src/agents/friday/replace.ts";
import { searchTools } from "../../src/agents/friday/search_tools.ts";

function folderWith(files: Record<string, string | Uint8Array>) {
  const root = Deno.makeTempDirSync();
  for (const [path, content] of Object.entries(files)) {
    Deno.mkdirSync(dirname(join(root, path)), { recursive: true });
    Deno.writeFileSync(join(root, path), Buffer.from(content));
  }
  const tools = [readTool(root), ...writeTools(root), ...searchTools(root)];
  return {
    root,
    run: (name: string, input: object) => tools.find((tool) => tool.name === name)!.run(input),
    bytes: (path: string) => Buffer.from(Deno.readFileSync(join(root, path))),
    [Symbol.dispose]: () => Deno.removeSync(root, { recursive: true }),
  };
}

const SAVED: Record<string, (text: string) => Buffer> = {
  plain: (text) => Buffer.from(text),
  crlf: (text) => Buffer.from(text.replaceAll("\n", "\r\n")),
  bom: (text) => Buffer.from(`\uFEFF${text}`),
  utf16le: (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"),
  utf16be: (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
  latin1: (text) => Buffer.from(text, "latin1"),
};

Deno.test("a file reads the same however it was saved, and an edit keeps that form", async () => {
  for (const [form, save] of Object.entries(SAVED)) {
    using folder = folderWith({ f: save("café\none\ntwo\n") });
    assert.equal(await folder.run("read_file", { path: "f", offset: null }), "1\tcafé\n2\tone\n3\ttwo", form);
    assert.equal(await folder.run("search", { pattern: "^café$" }), "f:1: café", form);
    await folder.run("edit_file", { path: "f", old_text: "one\ntwo", new_text: "$&\n2\n3" });
    assert.deepEqual(folder.bytes("f"), save("café\n$&\n2\n3\n"), form);
    await folder.run("write_file", { path: "f", content: "é\nnew\n" });
    assert.deepEqual(folder.bytes("f"), save("é\nnew\n"), form);
  }
});

Deno.test("a replacement changes the match and no other character, whatever the line endings", async () => {
  const text = fc.string({ unit: fc.constantFrom("a", " ", "\n", "\r\n", "é") });
  await fc.assert(
    fc.property(text, text, text, (before, middle, after) => {
      const old = `<${middle.replaceAll("\r\n", "\n")}>`;
      assert.equal(
        replaceText(`${before}<${middle}>${after}`, { old, replacement: "X", all: false }).text,
        `${before}X${after}`,
      );
      assert.equal(
        replaceText(`${before}<${middle}>`.repeat(3), { old, replacement: "", all: true }).text,
        before.repeat(3),
      );
    }),
    { seed: 1 },
  );
});

Deno.test("an edit that is unclear or unsafe changes nothing and says why", async () => {
  using folder = folderWith({ f: "x = 1\n\tgo()\nx = 1\n", old: SAVED.latin1("é"), bin: "a\0b", ".git/config": "a" });
  const edit = (path: string, old_text: string, new_text = "b") =>
    folder.run("edit_file", { path, old_text, new_text });
  await assert.rejects(edit("f", "x = 1"), /more than once \(lines 1, 3\)/);
  await assert.rejects(edit("f", "  go()"), /From line 2 the file has:\n\tgo\(\)/);
  await assert.rejects(edit("old", "é", "→"), /legacy encoding/);
  await assert.rejects(edit("bin", "a"), /binary/);
  await assert.rejects(edit(".git/config", "a"), /Git's own files/);
  await assert.rejects(edit("gone", "a"), /gone: It does not exist/);
  await assert.rejects(folder.run("write_file", { path: "f" }), /content/);
  assert.equal(folder.bytes("f").toString(), "x = 1\n\tgo()\nx = 1\n");
});

Deno.test("long files and long results come in bounded pages", async () => {
  using folder = folderWith({
    long: `${"word ".repeat(20)}\n`.repeat(5_000),
    wide: `${"x".repeat(1e6)}needle${"x".repeat(1e6)}`,
  });
  const page = await folder.run("read_file", { path: "long" });
  const [, last, next] = /(\d+)\t.*\n\[The file has 5000 lines. Read on with offset (\d+).\]$/.exec(page)!;
  assert.ok(page.length <= 30_000 && Number(next) === Number(last) + 1);
  assert.match(await folder.run("read_file", { path: "long", offset: "5000" }), /^5000\t(word )+$/);
  assert.ok((await folder.run("read_file", { path: "wide" })).length < 2_100);
  assert.match(await folder.run("search", { pattern: "needle" }), /^wide:1: x{100}needlex{194}$/);
  assert.match(await folder.run("search", { pattern: "WORD", ignore_case: true }), /Only the first 200/);
});

Deno.test("listing and searching leave out what git ignores, unless that folder is asked for", async () => {
  using folder = folderWith({
    ".gitignore": "\uFEFFdeps/\r\n*.log\r\n",
    ".git/HEAD": "hit",
    ".ci/a.ts": "hit",
    "deps/lib/b.ts": "hit",
    "src/.gitignore": "!keep.log\n/made.ts",
    ...Object.fromEntries(["c.ts", "made.ts", "keep.log", "x.log"].map((name) => [`src/${name}`, "hit"])),
  });
  Deno.symlinkSync(folder.root, join(folder.root, "loop"));
  assert.equal(await folder.run("search", { pattern: "hit" }), ".ci/a.ts:1: hit\nsrc/c.ts:1: hit\nsrc/keep.log:1: hit");
  assert.equal(await folder.run("list_files", { glob: "*.{ts,js}" }), ".ci/a.ts\nsrc/c.ts");
  assert.equal(await folder.run("list_files", { path: "src", glob: "src/*.log" }), "src/keep.log");
  assert.equal(await folder.run("list_files", { path: "deps" }), "deps/lib/b.ts");
  await assert.rejects(folder.run("search", { pattern: "(" }), /Invalid regular expression/);
});

Deno.test("the root's instructions are in the system prompt, and a subfolder's come once", () => {
  using folder = folderWith({
    "AGENTS.md": SAVED.utf16le("Use tabs.\n"),
    "CLAUDE.md": "Unused.",
    "a/CLAUDE.md": "Use spaces.",
  });
  const prompt = systemPrompt({ path: folder.root, autonomy: "read-only" }, true);
  assert.ok(prompt.includes("Use tabs.") && !/Unused|spaces/.test(prompt));
  const seen = new Set<string>();
  assert.match(nestedInstructions(folder.root, "a/b/c.ts", seen).join(), /a\/CLAUDE.md[^]*Use spaces/);
  assert.deepEqual(["a/d.ts", "../e.ts", "."].flatMap((path) => nestedInstructions(folder.root, path, seen)), []);
});

Deno.test("a conversation that was cut off in a call resumes with every call answered", () => {
  using folder = folderWith({});
  assert.equal(loadConversation(folder.root), null);
  const calls = ["1", "2"].map((id) => ({ id, name: "bash", input: {} }));
  saveConversation(folder.root, [{ role: "assistant", content: "", calls }, {
    role: "tool",
    id: "1",
    name: "bash",
    content: "",
  }]);
  assert.deepEqual(loadConversation(folder.root)!.slice(1).map(({ id, failed }) => [id, failed]), [["1", undefined], [
    "2",
    true,
  ]]);
});
