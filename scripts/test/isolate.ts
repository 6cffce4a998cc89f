import { join } from "node:path";
import { shellWord } from "../../src/sandbox/shell.ts";
import { sha256 } from "../../src/system/digest.ts";
import { exists, replaceFile } from "../../src/system/files.ts";
import type { CommandLine } from "../../src/system/self.ts";
import { DECOY_HOSTS, PRIVATE_ADDRESS, PUBLIC_ADDRESS, RESOLVER_ADDRESS } from "../../tests/support/decoy_network.ts";
import { ROOT, which } from "../shell.ts";
import { installSystemBasics, succeeds } from "../tools/system.ts";

/** Shell commands that give a new namespace its loopback, with the decoys' addresses and names. `$0` is `ip`. */
function ownNetwork(): string {
  const files = {
    "hosts": `127.0.0.1 localhost ${Deno.hostname()}\n::1 localhost\n${DECOY_HOSTS}\n`,
    "resolv.conf": `nameserver ${RESOLVER_ADDRESS}\n`,
  };
  const mounts = Object.entries(files).map(([name, text]) => {
    const path = join(ROOT, ".cache", "network", sha256(text));
    if (!exists(path)) replaceFile(path, text, 0o644);
    return `mount --bind ${shellWord(path)} /etc/${name}`;
  });
  return [
    '"$0" link set lo up',
    ...[PUBLIC_ADDRESS, PRIVATE_ADDRESS].map((address) => `"$0" address add ${address}/32 dev lo`),
    "echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start",
    ...mounts,
  ].join(" && ");
}

/**
 * Wraps a command so that it sees no network but its own loopback, and so that all it started ends with it.
 * Only Linux has namespaces. Elsewhere the command is unchanged.
 */
export async function isolate(line: CommandLine): Promise<CommandLine> {
  if (Deno.build.os !== "linux") return line;
  await installSystemBasics();
  // A user needs a user namespace to bring the loopback up, and then gives up the capabilities that it granted.
  const root = Deno.uid() === 0;
  const user = root ? [] : ["--map-current-user", "--keep-caps"];
  const drop = root ? "" : "setpriv --inh-caps=-all --ambient-caps=-all";
  // The shell stays, as process 1, to reap the supervisors that outlive their parents.
  const script = `${ownNetwork()} && ${drop} "$@"; exit`;
  const wrap = [...user, "--net", "--pid", "--kill-child", "--mount-proc", "sh", "-c", script, which("ip") ?? "ip"];
  if (!await succeeds("unshare", [...wrap, "true"])) {
    throw new Error(
      "The tests need namespaces, which this system refuses. On Ubuntu, run " +
        "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`. In Docker, pass --privileged.",
    );
  }
  return { command: "unshare", args: [...wrap, line.command, ...line.args] };
}

/** Runs a command in isolation, on this process's own output, and gives its exit status. */
export async function runIsolated(
  line: CommandLine,
  options: Pick<Deno.CommandOptions, "cwd" | "env"> = {},
): Promise<number> {
  const { command, args } = await isolate(line);
  const child = new Deno.Command(command, { ...options, args, stdin: "null" }).spawn();
  // Process 1 of a namespace ignores these signals, and unshare only waits.
  const stop = (): void => {
    child.kill("SIGKILL");
    Deno.exit(130);
  };
  const signals = ["SIGINT", "SIGTERM"] as const;
  for (const signal of signals) Deno.addSignalListener(signal, stop);
  const { code } = await child.status;
  for (const signal of signals) Deno.removeSignalListener(signal, stop);
  return code;
}
