import { dirname, join } from "node:path";
import type { Settings } from "../../config/settings.ts";
import { FridayError } from "../../model/errors.ts";
import type { Access } from "../../sandbox/confinement.ts";
import { PYTHON_FILES } from "../../sdk/python_files.static.ts";
import { sha256 } from "../../system/digest.ts";
import { exists, replaceFile } from "../../system/files.ts";
import { expandPath } from "../../system/home.ts";
import { realPath } from "../../system/paths.ts";
import type { CommandLine } from "../../system/self.ts";
import { locateProgram } from "../locate.ts";

/** Writes the SDK out where Python can import it, once for each version of it. */
function installSdk({ home }: Settings): string {
  const version = sha256(JSON.stringify(PYTHON_FILES)).slice(0, 16);
  const folder = join(home.cache, `python-sdk-${version}`);
  for (const [name, text] of Object.entries(PYTHON_FILES)) {
    if (!exists(join(folder, name))) replaceFile(join(folder, name), text);
  }
  return folder;
}

/** Any Python can read this, so that an old one says what is wrong. */
const START = `import sys
if sys.version_info < (3, 10):
    sys.exit("Python agents need Python 3.10 or newer, but %s is %d.%d." % ((sys.executable,) + sys.version_info[:2]))
sys.path[:] = [sys.argv.pop()] + [path for path in sys.path if path]
from friday_agent_sdk._serve import serve
serve()`;

/** The Python of a `.venv` beside `file`, else the user's. */
export function locatePython({ env }: Settings, file: string): string {
  const windows = Deno.build.os === "windows";
  const own = join(dirname(realPath(file) ?? file), ".venv", windows ? "Scripts/python.exe" : "bin/python3");
  try {
    return locateProgram(exists(own) ? own : windows ? "python" : "python3", env);
  } catch (cause) {
    const remedy = exists(own)
      ? `${own} does not work. Make the .venv again`
      : "Install it, so that python3 is on PATH";
    throw new FridayError("unavailable", `${file} needs Python 3.10 or newer. ${remedy}.`, { cause });
  }
}

/** The process for a Python agent. It imports nothing from its working folder, and leaves no `__pycache__`. */
export function pythonProcess(
  settings: Settings,
  { file, access }: { file: string; access: Access },
): CommandLine & { access: Access } {
  const sdk = installSdk(settings);
  // The sandbox's own user base is writable, so another agent could leave a .pth file there.
  const env = { PYTHONUSERBASE: settings.env.PYTHONUSERBASE ?? expandPath("~/.local", settings.env), ...access.env };
  return {
    command: locatePython(settings, file),
    args: ["-B", "-u", "-X", "utf8", "-c", START, sdk],
    access: { ...access, env, readable: [...access.readable ?? [], sdk] },
  };
}
