import { memoryOf } from "../stress/inspect.ts";

/** A process and all its descendants. */
function familyOf(pid: number): number[] {
  const children = [...Deno.readDirSync(`/proc/${pid}/task`)]
    .flatMap(({ name }) => Deno.readTextFileSync(`/proc/${pid}/task/${name}/children`).split(" "));
  return [pid, ...children.filter(Boolean).flatMap((child) => familyOf(Number(child)))];
}

/** The resident memory of a process and its descendants, in MiB. */
export function residentMemory(pid: number): number {
  return familyOf(pid).reduce((sum, member) => sum + memoryOf(member, "VmRSS"), 0);
}

/** The milliseconds for which the threads of a process have run. */
export function processorTime(pid: number): number {
  return [...Deno.readDirSync(`/proc/${pid}/task`)]
    .reduce((sum, { name }) => sum + parseInt(Deno.readTextFileSync(`/proc/${pid}/task/${name}/schedstat`)) / 1e6, 0);
}
