import { join } from "node:path";
import { makeFolder } from "../system/files.ts";
import type { Confinement } from "./confinement.ts";
import type { MirrorFile } from "./mirrors.ts";
import { keptFolder } from "./state.ts";

/** Without a template, macOS's mktemp prefers the user's temp folder to TMPDIR, and that folder is hidden. */
const MKTEMP = `#!/bin/sh
flags= prefix=tmp
while getopts :dqut: flag; do
  case $flag in
    [dqu]) flags="$flags -$flag" ;;
    t) prefix=$OPTARG ;;
    *) exec /usr/bin/mktemp "$@" ;;
  esac
done
test "$OPTIND" -gt $# || exec /usr/bin/mktemp "$@"
exec /usr/bin/mktemp $flags "\${TMPDIR%/}/$prefix.XXXXXXXXXX"
`;

/**
 * What tools need on macOS, where no file can be given other contents and the usual temp folders are closed: their
 * variables, and a folder that they must be able to read.
 */
export function macosTools(
  { temp }: Confinement,
  { PATH, mirrors }: { PATH: string; mirrors: MirrorFile[] },
): { env: Record<string, string>; folder: string } {
  const folder = makeFolder(join(keptFolder(temp), "tools"));
  const save = (name: string, text: string, mode = 0o600): string => {
    const [path, draft] = [join(folder, name), join(folder, crypto.randomUUID())];
    Deno.writeTextFileSync(draft, text, { mode });
    Deno.renameSync(draft, path);
    return path;
  };
  save("mktemp", MKTEMP, 0o700);
  const copies = mirrors.flatMap(({ variable, text }) => variable ? [[variable, save(variable, text)]] : []);
  const env = {
    ...Object.fromEntries(copies),
    // A hidden file is not missing there but forbidden, and git stops at that.
    GIT_CONFIG_GLOBAL: join(temp, ".gitconfig"),
    TMPPREFIX: join(temp, "zsh"), // For zsh's here-documents.
    xcrun_db: join(temp, "xcrun_db"), // The cache of the shims that stand for git, clang and python3.
    PATH: `${folder}:${PATH}`,
  };
  return { env, folder };
}
