import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { FridayError } from "../model/errors.ts";
import type { CommandLine } from "../system/self.ts";
import { inOrder, type Policy } from "./policy.ts";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** macOS keeps its programs in too many places to list, so the places of users' files are listed instead. */
const PRIVATE_FOLDERS = ["/Users", "/Volumes", "/private/tmp", "/private/var/folders", "/private/var/root"];

/** For certificates, name resolution and watching files. */
const SERVICES = [
  "com.apple.trustd.agent",
  "com.apple.SystemConfiguration.configd",
  "com.apple.SystemConfiguration.DNSConfiguration",
  "com.apple.FSEvents",
];

/** What sandbox-runtime allows any program: its own processes, terminals and basic services, but no network. */
function baseProfile(): string {
  const line = wrapCommandWithSandboxMacOS({
    command: ":",
    binShell: "/bin/sh",
    needsNetworkRestriction: true,
    allowMachLookup: SERVICES,
    allowPty: true,
    readConfig: undefined,
    writeConfig: undefined,
  });
  const quoted = /sandbox-exec -p '(.*)' \/bin\/sh -c \S+$/s.exec(line)?.[1];
  if (quoted === undefined) {
    throw new FridayError("unavailable", "sandbox-runtime gave no profile. Reinstall friday-dev.");
  }
  return quoted.replaceAll(`'"'"'`, "'");
}

/** The Seatbelt profile for `policy`. Of the rules that match, the last decides. */
export function seatbeltProfile({ rules, substitutes }: Policy): string {
  const within = (path: string): string => `(subpath ${JSON.stringify(path)})`;
  const files = inOrder(rules).flatMap(([path, grant]) => {
    if (grant === "hidden" || grant === "scratch") return [`(deny file-read* file-write* ${within(path)})`];
    if (grant === "read") return [`(allow file-read* ${within(path)})`, `(deny file-write* ${within(path)})`];
    return [
      `(allow file-read* file-write* ${within(path)})`,
      // Else the folder could be swapped for a link.
      `(deny file-write-unlink (literal ${JSON.stringify(path)}))`,
      `(allow network-bind (local unix-socket ${within(path)}))`,
      `(allow network-outbound (remote unix-socket ${within(path)}))`,
    ];
  });
  return [
    baseProfile(),
    "(allow system-socket (socket-domain AF_UNIX))",
    '(allow network-bind network-inbound (local ip "*:*"))',
    '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
    "(deny file-write*)",
    '(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|dtracehelper|stdout|stderr|fd/)"))',
    `(deny file-read* ${PRIVATE_FOLDERS.map(within).join(" ")})`,
    ...files,
    // Seatbelt cannot give a file other contents.
    ...substitutes.map(({ path }) => `(deny file-read* ${within(path)})`),
    "(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))",
  ].join("\n");
}

export function underSeatbelt(command: string[], { policy }: { policy: Policy }): CommandLine {
  return { command: SANDBOX_EXEC, args: ["-p", seatbeltProfile(policy), ...command] };
}

/** Tries Seatbelt out, with every kind of rule. Throws with the fix if it cannot work. */
export async function probeSeatbelt(): Promise<void> {
  const rules: Policy["rules"] = new Map([["/usr", "read"], ["/private/tmp", "hidden"], ["/private/var/tmp", "write"]]);
  const policy = { rules, links: [], substitutes: [] };
  const { command, args } = underSeatbelt(["/usr/bin/true"], { policy });
  const { success, stderr } = await new Deno.Command(command, { args, cwd: "/", clearEnv: true }).output();
  if (success) return;
  throw new FridayError(
    "unavailable",
    `The sandbox does not work here: ${SANDBOX_EXEC} says "${new TextDecoder().decode(stderr).trim()}". ` +
      "It cannot start inside another sandbox, so start friday-dev from a terminal or an editor that has none.",
  );
}
