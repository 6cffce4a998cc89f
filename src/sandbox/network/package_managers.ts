import { basename, delimiter, join } from "node:path";
import { runCommand } from "../../system/command.ts";
import { makeFolder, removeAll } from "../../system/files.ts";
import { entriesOf, isExecutable, realPath, searchFolders } from "../../system/paths.ts";
import { confine } from "../confine.ts";
import type { Confinement } from "../confinement.ts";
import { workPaths } from "../policy.ts";
import { keptFolder } from "../state.ts";

/** How to make a package manager say where it fetches from. It has no network meanwhile. */
export interface Manager {
  program: string;
  args: string[];
  stdin?: string;
  /** Picks the URLs, or bare names, out of what it prints. */
  answer: RegExp;
  /** For one that is slow to start: matches its User-Agent, and the files of projects that use it. */
  signs?: RegExp;
}

/** Also where pip exists only as the wheel that each new virtual environment gets. */
const ASK_PIP = `
import glob, os, sys
folders = [os.path.join(os.path.dirname(os.__file__), "ensurepip", "_bundled"), "/usr/share/python-wheels"]
sys.path += [wheel for folder in folders for wheel in glob.glob(os.path.join(folder, "pip-*.whl"))]
from pip._internal.commands import create_command
from pip._internal.models.index import PyPI
options = create_command("download").parse_args([])[0]
print(options.index_url, *options.extra_index_urls, sep="\\n")
if options.index_url.rstrip("/") == PyPI.simple_url: print(PyPI.file_storage_domain)`;

/** A line that is a URL or a name, or a list of them. */
const LINE = /(?<=^|[,|])(https?:\/\/[^\s,|]+|[\w-]+(\.[\w-]+)+(?=$|\+))/gm;

const MANAGERS: Manager[] = [
  { program: "npm", args: ["config", "get", "registry"], answer: LINE },
  { program: "pnpm", args: ["config", "get", "registry"], answer: LINE },
  { program: "yarn", args: ["config", "get", "registry"], answer: LINE },
  { program: "python3", args: ["-c", ASK_PIP], answer: LINE },
  { program: "uv", args: ["pip", "compile", "-"], stdin: "x", answer: /(?<=Failed to fetch: `?)\S+(?=x\/)/g },
  { program: "cargo", args: ["search", "x", "--config", "net.retry=0"], answer: /(?<=from `)\S+(?=config\.json`)/g },
  { program: "go", args: ["env", "GOPROXY", "GOSUMDB"], answer: LINE },
  { program: "gem", args: ["sources"], answer: LINE, signs: /ruby|bundler|^Gemfile$/i },
  {
    program: "mvn",
    args: ["--batch-mode", "x:x:1:x"],
    answer: /(?<=Downloading from \S+: )\S+/g,
    signs: /java|apache|maven|gradle|^pom\.xml$|\.sbt$/i,
  },
];

const ANSWER_MS = 30_000;

/** The managers on PATH, each with its path. A folder that an agent can write has no say in where a run may go. */
export function installedManagers(confinement: Confinement): Manager[] {
  const folders = trustedFolders(confinement);
  return MANAGERS.flatMap((manager) => {
    const program = folders.map((folder) => join(folder, manager.program)).find(isExecutable);
    return program === undefined ? [] : { ...manager, program };
  });
}

function trustedFolders(confinement: Confinement): string[] {
  const { planted } = workPaths({ ...confinement, autonomy: "workspace-write" }, {});
  return searchFolders(confinement.settings.env.PATH).filter((folder) => {
    return !planted(folder) && !planted(realPath(folder) ?? folder);
  });
}

/** Whether it is worth the wait to ask `manager` on behalf of `client`. */
export function isLikely({ signs }: Manager, client: string, { worktree }: Confinement): boolean {
  return signs === undefined ||
    [client, ...entriesOf(worktree).map((path) => basename(path))].some((sign) => signs.test(sign));
}

/** The URLs that `manager` would fetch from. It is asked in an empty folder, with the settings that a run gets. */
export async function askManager(manager: Manager, run: Confinement, signal: AbortSignal): Promise<string[]> {
  const { settings, marker } = run;
  const folder = Deno.makeTempDirSync({ dir: makeFolder(keptFolder(run.temp)) });
  const confinement: Confinement = {
    settings: { ...settings, env: { ...settings.env, PATH: trustedFolders(run).join(delimiter) } },
    autonomy: "read-only",
    worktree: makeFolder(join(folder, "empty")),
    gitDir: null,
    temp: makeFolder(join(folder, "temp")),
    cache: join(folder, "cache"),
    marker,
  };
  const env = { UV_HTTP_RETRIES: "0", NO_COLOR: "1", COLUMNS: "1000", npm_config_update_notifier: "false" };
  let output = "";
  const onLine = (line: string): void => void (output = `${output}${line}\n`.slice(0, 100_000));
  try {
    const spawn = await confine({ command: manager.program, args: manager.args }, confinement, { env });
    await runCommand(spawn, { stdin: manager.stdin, signal, timeoutMs: ANSWER_MS, onStdout: onLine, onStderr: onLine });
    signal.throwIfAborted();
  } finally {
    removeAll(folder);
  }
  return (output.match(manager.answer) ?? []).map((found) => found.includes("://") ? found : `https://${found}`);
}
