import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Profile } from "../../config/sections/agents.ts";
import type { Settings } from "../../config/settings.ts";
import type { Access } from "../../sandbox/confinement.ts";
import { PYTHON_FILES } from "../../sdk/python_files.static.ts";
import { exists, replaceFile } from "../../system/files.ts";
import type { CommandLine } from "../../system/self.ts";
import { locateProgram } from "../locate.ts";

/** Writes the SDK out where Python can import it, once for each version of it. */
function installSdk({ home }: Settings): string {
  const version = createHash("sha256").update(JSON.stringify(PYTHON_FILES)).digest("hex").slice(0, 16);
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

/** The profile's `command`, else the user's Python. Throws, saying where it looked. */
export function locatePython(settings: Settings, profile: Profile): string {
  return locateProgram(profile.command ?? (Deno.build.os === "windows" ? "python" : "python3"), settings.env);
}

/** The process for a Python agent. It imports nothing from its working folder, and leaves no `__pycache__`. */
export function pythonProcess(
  settings: Settings,
  { profile, access }: { profile: Profile; access: Access },
): CommandLine & { access: Access } {
  const sdk = installSdk(settings);
  return {
    command: locatePython(settings, profile),
    args: ["-B", "-u", "-X", "utf8", "-c", START, sdk],
    access: { ...access, readable: [...access.readable ?? [], sdk] },
  };
}
