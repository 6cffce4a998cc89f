import { FridayError } from "../model/errors.ts";
import type { CommandLine } from "../system/self.ts";
import type { Entrance } from "./network/mod.ts";
import { inOrder, type Policy } from "./policy.ts";

const SANDBOX_EXEC = "/usr/bin/sandbox-exec";

/** macOS keeps its programs in too many places to list, so the places of users' files are listed instead. */
const PRIVATE_FOLDERS = ["/Users", "/Volumes", "/private/tmp", "/private/var/folders", "/private/var/root"];

/** The system's services that ordinary programs call. None of them starts a program or reaches the clipboard. */
const SERVICES = [
  ...["system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper"], // Users and their folders
  ...["logd", "system.logger", "system.notification_center", "PowerManagement.control", "FSEvents"],
  ...["cfprefsd.daemon", "cfprefsd.agent"], // Preferences, which Codex reads as it starts
  ...["trustd.agent", "SecurityServer", "securityd.xpc"], // Certificates
  ...["SystemConfiguration.configd", "SystemConfiguration.DNSConfiguration", "fonts", "FontObjectsServer"],
];

/** What the kernel says of itself and of the hardware. The arguments and variables of other processes are not here. */
const KERNEL_FACTS = [
  ...["hw.", "machdep.", "sysctl.", "vm.loadavg", "net.routetable.", "security.mac.lockdown"],
  ..."argmax boot hostname max ngroups os secure_kernel tcsm_ usrstack version willshutdown".split(" ").map((name) =>
    `kern.${name}`
  ),
  ...["kern.proc.all", "kern.proc.pid.", "kern.proc.pgrp."],
];

const filters = (kind: string, values: string[]): string =>
  values.map((value) => `(${kind} ${JSON.stringify(value)})`).join(" ");

const BASE = [
  "(version 1)",
  "(deny default)",
  "(allow process-exec process-fork)",
  "(allow process-info* signal mach-priv-task-port (target same-sandbox))",
  "(allow ipc-posix-shm ipc-posix-sem user-preference-read iokit-get-properties pseudo-tty)",
  `(allow iokit-open ${filters("iokit-registry-entry-class", ["RootDomainUserClient", "IOSurfaceRootUserClient"])})`,
  `(allow mach-lookup ${
    filters("global-name", SERVICES.map((name) => `com.apple.${name}`))
  } (local-name "com.apple.cfprefsd.agent"))`,
  `(allow sysctl-read ${filters("sysctl-name-prefix", KERNEL_FACTS)})`,
  `(allow sysctl-write ${filters("sysctl-name", ["kern.tcsm_enable", "kern.grade_cputype"])})`,
  "(allow system-socket (socket-domain AF_UNIX) (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))",
  "(allow file-read*)",
  `(deny file-read* ${filters("subpath", PRIVATE_FOLDERS)} (regex #"^/dev/tty."))`,
  '(allow file-write* file-ioctl (regex #"^/dev/(null|zero|u?random|tty|ptmx|dtracehelper|stdout|stderr|fd/[0-9]+)$"))',
  // The kernel gives this extension to whoever opens a new terminal, so the user's own terminals stay closed.
  '(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))',
];

/** There is no resolver among these, so no name leaves the machine but through the proxy. */
function networkRules({ closedPorts = [] }: Entrance): string[] {
  return [
    '(allow network-bind network-inbound (local ip "*:*"))',
    '(allow network-outbound (remote ip "localhost:*"))',
    ...closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
  ];
}

/** The Seatbelt profile for `policy`. Of the rules that match, the last decides. */
export function seatbeltProfile({ rules, substitutes, listable }: Policy, network?: Entrance): string {
  const within = (path: string): string => filters("subpath", [path]);
  const files = inOrder(rules).flatMap(([path, grant]) => {
    if (grant === "hidden" || grant === "scratch") return [`(deny file-read* file-write* ${within(path)})`];
    if (grant === "read") return [`(allow file-read* ${within(path)})`, `(deny file-write* ${within(path)})`];
    return [
      `(allow file-read* file-write* ${within(path)})`,
      // Else the folder could be swapped for a link.
      `(deny file-write-unlink ${filters("literal", [path])})`,
      `(allow network-bind (local unix-socket ${within(path)}))`,
      `(allow network-outbound (remote unix-socket ${within(path)}))`,
    ];
  });
  return [
    ...BASE,
    ...network ? networkRules(network) : [],
    ...files,
    // Seatbelt cannot give a file other contents.
    ...substitutes.map(({ path }) => `(deny file-read* ${within(path)})`),
    ...listable.map((path) =>
      `(allow file-read-data (require-all (vnode-type DIRECTORY) ${filters("literal", [path])}))`
    ),
    "(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))",
  ].join("\n");
}

/**
 * macOS has no process namespace, and hides the variables of its own programs, so a marker cannot find what a command
 * left behind. This leaves a watcher in the sandbox. Once the command or friday-dev has ended, it kills each process
 * that it may signal, which is those of this sandbox alone. It is started only if a signal to friday-dev is refused
 * (EPERM), which proves that limit. It drops its variables, so that no sweep by marker ends it first.
 */
const WATCHER = String.raw`
my ($owner, $command) = (shift, $$);
if (!kill(0, $owner) and $! == 1 and defined(my $child = fork)) {
  if ($child == 0) {
    setpgrp;
    exit if fork // 1;
    open(STDIN, "<", "/dev/null"); open(STDOUT, ">", "/dev/null"); open(STDERR, ">", "/dev/null");
    %ENV = ();
    exec $^X, "-e", q{
      my ($owner, $command) = @ARGV;
      select(undef, undef, undef, 0.05) while kill(0, $command) and !kill(0, $owner) and $! == 1;
      for (1 .. 5) { last unless grep { $_ != $$ and kill(9, $_) } 2 .. 99999 }
    }, $owner, $command;
    exit;
  }
  waitpid($child, 0);
}
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n"`;

/** `command`, followed by the end of all that it started. */
export function watched(command: string[]): string[] {
  return ["/usr/bin/perl", "-e", WATCHER, "--", String(Deno.pid), ...command];
}

export function underSeatbelt(
  command: string[],
  { policy, network }: { policy: Policy; network?: Entrance },
): CommandLine {
  return { command: SANDBOX_EXEC, args: ["-p", seatbeltProfile(policy, network), ...watched(command)] };
}

/** Tries Seatbelt out, with every kind of rule. Throws with the fix if it cannot work. */
export async function probeSeatbelt(): Promise<void> {
  const rules: Policy["rules"] = new Map([["/usr", "read"], ["/private/tmp", "hidden"], ["/private/var/tmp", "write"]]);
  const profile = seatbeltProfile({ rules, links: [], substitutes: [], listable: ["/private"] }, {
    proxyPort: 1,
    closedPorts: [2],
  });
  const args = ["-p", profile, "/usr/bin/perl", "-e", "1"];
  const { success, stderr } = await new Deno.Command(SANDBOX_EXEC, { args, cwd: "/", clearEnv: true }).output();
  if (success) return;
  throw new FridayError(
    "unavailable",
    `The sandbox does not work here: ${SANDBOX_EXEC} says "${new TextDecoder().decode(stderr).trim()}". ` +
      "It cannot start inside another sandbox, so start friday-dev from a terminal or an editor that has none.",
  );
}
