import { findCommand } from "./commands.ts";
import { fieldsOf } from "./fields.ts";
import { EVERY_COMMAND } from "./help.ts";
import { readArguments } from "./input.ts";
import { write } from "./output.ts";
import { COMPLETION, type SHELLS } from "./standalone.ts";

/** Each script asks the program what may come next, so it stays right after an upgrade. With no answer, files. */
const SCRIPTS: Record<typeof SHELLS[number], string> = {
  bash: `_friday_dev() {
  local IFS=$'\\n'
  COMPREPLY=($(friday-dev __complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _friday_dev friday-dev
`,
  zsh: `_friday_dev() {
  local -a found
  found=(\${(f)"$(friday-dev __complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _friday_dev friday-dev
`,
  fish: `function __friday_dev
  set -l word (commandline -ct)
  friday-dev __complete (commandline -opc)[2..] "$word" 2>/dev/null | string match -r '.+'; or __fish_complete_path "$word"
end
complete -c friday-dev -f -a '(__friday_dev)'
`,
};

export async function completionCommand(args: string[]): Promise<number> {
  const { shell } = await readArguments(COMPLETION, args);
  write(SCRIPTS[shell as keyof typeof SCRIPTS]);
  return 0;
}

/** Prints the words that could complete the last of `args`. */
export async function completeCommand(args: string[]): Promise<number> {
  const word = args.at(-1) ?? "";
  const found = await candidates(args.slice(0, -1), word);
  // A shell would take anything else as syntax.
  const plain = [...new Set(found)].filter((choice) =>
    choice.startsWith(word) && /^[\p{L}\p{N}_.:@/-]+$/u.test(choice)
  );
  write(plain.map((choice) => `${choice}\n`).join(""));
  return 0;
}

async function candidates(before: string[], word: string): Promise<string[]> {
  const names = EVERY_COMMAND.map(({ command }) => command.words.split(" "));
  const next = names.flatMap((name) =>
    before.every((typed, at) => typed === name[at]) ? name[before.length] ?? [] : []
  );
  const { command, rest = [] } = findCommand(EVERY_COMMAND, before) ?? {};
  if (!command) {
    return [...next, "--help", ...(before.length === 0 ? ["--version"] : [])].filter((name) =>
      word || !name.startsWith("-")
    );
  }

  const { positionals, flags } = fieldsOf(command);
  const valued = flags.find(({ flag, kind }) => kind !== "boolean" && before.at(-1) === `--${flag}`);
  if (!valued && word.startsWith("-")) return [...flags.map(({ flag }) => `--${flag}`), "--help"];
  const field = valued ?? positionals[rest.length];
  if (!field || !["agent", "agents", "project"].includes(field.name)) return [...next, ...field?.choices ?? []];

  const { openApp } = await import("../app.ts");
  const { call } = await import("./call.ts");
  const context = { app: openApp(Deno.env.toObject()), cwd: Deno.cwd() };
  const items = field.name === "project"
    ? (await call("list_projects", {}, context)).projects
    : (await call("list_agents", {}, context)).agents;
  return items.map(({ name }) => name);
}
