import { ifPossible, realPath } from "../system/paths.ts";

/**
 * Abstract Unix sockets (X11, older D-Bus) belong to the network, which agents share with the host, so no mount hides
 * them. Landlock does, from Linux 6.12, and leaves the sandbox's own sockets working. This is the command that enters
 * it: landlock_create_ruleset with LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET, landlock_restrict_self, then its arguments.
 */
export const SCOPE_SOCKETS = [
  "/usr/bin/perl",
  "-e",
  'my $rules = pack("QQQ", 0, 0, 1); syscall(446, syscall(444, $rules, 24, 0), 0) == 0 or die "Landlock: $!\\n"; ' +
  'exec { $ARGV[0] } @ARGV or die "$ARGV[0]: $!\\n"',
  "--",
];

/** The paths at which processes of the host have bound sockets. A read-only mount does not stop a connection. */
export function hostSockets(): string[] {
  const table = ifPossible(() => Deno.readTextFileSync("/proc/net/unix")) ?? "";
  const paths = new Set([...table.matchAll(/^(?:\S+ +){7}(\/.*)$/gm)].map((row) => row[1] ?? ""));
  return [...paths].flatMap((path) => ifPossible(() => Deno.lstatSync(path).isSocket) ? realPath(path) ?? [] : []);
}

const SYSTEM_CALLS = {
  x86_64: { architecture: 0xc000003e, socket: 41, socketpair: 53 },
  aarch64: { architecture: 0xc00000b7, socket: 198, socketpair: 199 },
};

/** For kernels without that Landlock scope: a seccomp program that refuses every Unix socket but a connected pair. */
export function socketFilter(): Uint8Array {
  const { architecture, socket, socketpair } = SYSTEM_CALLS[Deno.build.arch];
  const [load, and, ifEqual, ifAtLeast, answer] = [0x20, 0x54, 0x15, 0x35, 0x06];
  const [ALLOW, DENY] = [13, 14];
  // Each row: operation, operand, and the rows to go to if the test holds and if it does not (default: the next).
  const rows: [number, number, number?, number?][] = [
    [load, 4],
    [ifEqual, architecture, undefined, DENY],
    [load, 0],
    [ifAtLeast, 0x40000000, DENY], // x32 numbers its calls apart.
    [ifEqual, 425, DENY], // io_uring can open sockets by itself.
    [ifEqual, socket, undefined, 8],
    [load, 16],
    [ifEqual, 1, DENY, ALLOW], // AF_UNIX
    [ifEqual, socketpair, undefined, ALLOW],
    [load, 24],
    [and, 0xf],
    [ifEqual, 1, ALLOW], // SOCK_STREAM. One end of a datagram pair could be connected elsewhere.
    [ifEqual, 5, ALLOW, DENY], // SOCK_SEQPACKET
    [answer, 0x7fff0000],
    [answer, 0x00050001], // EPERM
  ];
  const program = new DataView(new ArrayBuffer(rows.length * 8));
  rows.forEach(([operation, operand, yes, no], row) => {
    program.setUint16(row * 8, operation, true);
    program.setUint8(row * 8 + 2, yes === undefined ? 0 : yes - row - 1);
    program.setUint8(row * 8 + 3, no === undefined ? 0 : no - row - 1);
    program.setUint32(row * 8 + 4, operand, true);
  });
  return new Uint8Array(program.buffer);
}
