function startTime(pid: number): string | null {
  try {
    if (Deno.build.os === "linux") {
      const stat = Deno.readTextFileSync(`/proc/${pid}/stat`);
      const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      const boot = Deno.readTextFileSync("/proc/sys/kernel/random/boot_id").trim();
      return fields[0] === "Z" ? null : `${boot}/${fields[19]}`;
    }
    if (Deno.build.os === "windows") {
      Deno.kill(pid, 0);
      return "running";
    }
    const args = ["-o", "state=,lstart=", "-p", String(pid)];
    const { stdout } = new Deno.Command("/bin/ps", { args, env: { LC_ALL: "C", TZ: "UTC" } }).outputSync();
    return /^[^Z\s]\S*\s+(.+)$/.exec(new TextDecoder().decode(stdout).trim())?.[1] ?? null;
  } catch {
    return null;
  }
}

/** Names a process so that no later one with the same pid matches. Null if it has ended. */
export function identify(pid: number): string | null {
  const started = startTime(pid);
  return started === null ? null : `${pid} ${started}`;
}

/** The pid of the process that `identity` names, if it still runs. A suspended process counts as running. */
export function livePid(identity: string | null): number | null {
  const pid = parseInt(identity ?? "");
  return pid > 0 && identify(pid) === identity ? pid : null;
}
