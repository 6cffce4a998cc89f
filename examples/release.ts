// friday-dev exec examples/release.ts '{"bump": "minor", "notes": ["Add dark mode"]}'
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { agent, err, ok, parseInput, z } from "friday-dev/sdk";

const PARTS = ["major", "minor", "patch"] as const;

const Input = z.object({
  bump: z.enum(PARTS),
  notes: z.array(z.string()).min(1),
  manifest: z.string().default("package.json"),
});

function withEntry(changelog: string, entry: string): string {
  const lineEnd = changelog.includes("\r\n") ? "\r\n" : "\n";
  const newest = changelog.search(/^## (?!\[?Unreleased)/im);
  const parts = newest < 0 ? [changelog, entry] : [changelog.slice(0, newest), entry, changelog.slice(newest)];
  const text = parts.map((part) => part.trimEnd()).filter(Boolean).join("\n\n");
  return `${text}\n`.replace(/\r?\n/g, lineEnd);
}

export default agent({
  id: "release",
  version: "1.0.0",
  description: "Raises the version in package.json and adds the release to CHANGELOG.md",
  inputSchema: Input,
}, (prompt, ctx) => {
  const { bump, notes, manifest } = parseInput(prompt, Input);
  if (!existsSync(manifest)) return err(`There is no ${manifest}. Name the file that holds the version as "manifest".`);
  const text = readFileSync(manifest, "utf8");
  const from = String(JSON.parse(text.trimStart()).version);
  if (!/^\d+\.\d+\.\d+$/.test(from)) return err(`The version in ${manifest} is ${from}, not three numbers.`);

  const raised = PARTS.indexOf(bump);
  const to = from.split(".").map((part, index) => index < raised ? part : index > raised ? 0 : Number(part) + 1).join(
    ".",
  );
  ctx.stream.progress(`Raising ${from} to ${to}`);
  // Replacing the text keeps the file's layout.
  writeFileSync(manifest, text.replace(new RegExp(`("version"\\s*:\\s*")${from.replaceAll(".", "\\.")}"`), `$1${to}"`));

  const changelog = existsSync("CHANGELOG.md") ? readFileSync("CHANGELOG.md", "utf8") : "# Changelog\n";
  const entry = `## ${to} (${ctx.session.datetime.slice(0, 10)})\n\n${notes.map((note) => `- ${note}`).join("\n")}`;
  writeFileSync("CHANGELOG.md", withEntry(changelog, entry));
  return ok({ from, to });
});
