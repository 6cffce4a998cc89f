import type { Server } from "node:net";
import { FridayError } from "../../model/errors.ts";
import type { Bubblewrap } from "../bubblewrap.ts";

/** A network with nothing in it but a loopback. It lasts until it is disposed of, or this process ends. */
export interface Namespace extends Disposable {
  /** What goes before a command line, so that it runs in the namespace. */
  join: string[];
  /** Listens on the inside, and takes the connections out here. Undefined if the port is taken. */
  listen(address: string, port: number): Promise<Server | undefined>;
}

const CALLS = { x86_64: { sendmsg: 46, setns: 308 }, aarch64: { sendmsg: 211, setns: 268 } }[Deno.build.arch];

/**
 * Keeps the namespace, and listens there on request. Each listener is passed out as Node passes handles between
 * processes: SCM_RIGHTS beside a line of JSON. An address outside the loopback range is first added to the interface
 * (SIOCSIFADDR, SIOCSIFNETMASK). No confined process can see this one. It loads no module, and so starts in 2 ms.
 */
const KEEPER = String.raw`
open(my $channel, "+<&=", $ENV{NODE_CHANNEL_FD}) or die "No channel: $!\n";
syswrite($channel, sprintf(qq({"pid":%d,"inode":%d}\n), $$, (stat "/proc/self/ns/net")[1]));
while (<$channel>) {
  my ($id, $address, $port) = /"listen (\d+) (\S+) (\d+)"/ or next;
  my $family = $address eq "::1" ? 10 : 2;
  my $ip = $family == 10 ? pack("x19 C x4", 1) : pack("C4 x8", split(/\./, $address));
  socket(my $socket, $family, 1, 0);
  if ($address !~ /^(127\.|::1)/) {
    ioctl($socket, 0x8916, my $added = pack("a16 S n a20", "lo:$id", 2, 0, $ip));
    ioctl($socket, 0x891c, my $mask = pack("a16 S n N x16", "lo:$id", 2, 0, 0xffffffff));
  }
  setsockopt($socket, 1, 2, 1);
  unless (bind($socket, pack("S n", $family, $port) . $ip) and listen($socket, 4096)) {
    syswrite($channel, qq({"id":$id}\n));
    next;
  }
  my $line = qq({"cmd":"NODE_HANDLE","type":"net.Server","msg":{"id":$id}}\n);
  my ($parts, $rights) = (pack("P Q", $line, length $line), pack("Q i i i x4", 20, 1, 1, fileno $socket));
  my $message = pack("x16 P Q P Q x8", $parts, 1, $rights, 24);
  syscall(${CALLS.sendmsg}, fileno $channel, $message, 0) > 0 or die "sendmsg: $!\n";
}`;

/**
 * Enters the keeper's network, by way of the user namespace that owns it (NS_GET_USERNS) unless it is root already.
 * The inode proves that the pid is still the keeper's.
 */
const JOINER = String.raw`
my ($pid, $inode) = splice(@ARGV, 0, 2);
my $net;
open($net, "<", "/proc/$pid/ns/net") and (stat $net)[1] == $inode
  or die "The network of this run has ended. Run it again.\n";
sub enter { syscall(${CALLS.setns}, $_[0] + 0, 0) == 0 }
enter(fileno $net) or enter(ioctl($net, 0xb701, 0)) and enter(fileno $net)
  or die "Cannot enter the network of this run: $!\n";
exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\n"`;

export async function openNamespace({ program, perl, userNamespace }: Bubblewrap): Promise<Namespace> {
  const powers = ["--cap-drop", "ALL", "--cap-add", "CAP_NET_ADMIN", "--cap-add", "CAP_NET_BIND_SERVICE"];
  const args = [...userNamespace, "--unshare-net", "--die-with-parent", ...powers, "--dev-bind", "/", "/"];
  // Not imported: commands that start no process would pay for it, and an `import()` would delay the keeper.
  const { spawn } = globalThis.process.getBuiltinModule("node:child_process");
  const keeper = spawn(program, [...args, perl, "-e", KEEPER], {
    cwd: "/",
    env: {},
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  const started = Promise.withResolvers<{ pid: number; inode: number }>();
  const waiting = new Map<number, (server?: Server) => void>();
  let [complaint, requests] = ["", 0];
  keeper.stderr?.on("data", (text) => complaint += text);
  const end = (error?: unknown): void => {
    const cause = complaint.trim() || (error instanceof Error ? error.message : "its process ended");
    const message = `Cannot give the run its own network: ${cause}. Run \`friday-dev doctor\`.`;
    started.reject(new FridayError("unavailable", message));
    for (const answer of waiting.values()) answer();
  };
  keeper.on("error", end).on("close", end);
  keeper.on("message", (message: { id?: number; pid: number; inode: number }, server?: Server) => {
    if (message.id === undefined) return started.resolve(message);
    waiting.get(message.id)?.(server);
    waiting.delete(message.id);
  });
  const { pid, inode } = await started.promise;
  return {
    join: [perl, "-e", JOINER, "--", String(pid), String(inode)],
    listen: (address, port) =>
      new Promise((answer) => {
        if (!keeper.connected) return answer(undefined);
        waiting.set(++requests, answer);
        keeper.send(`listen ${requests} ${address} ${port}`);
      }),
    [Symbol.dispose]: () => void (keeper.connected && keeper.disconnect()),
  };
}
