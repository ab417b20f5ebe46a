import { unlessUnreachable } from "../../bytes/error.ts";
import { decodeText } from "../../bytes/text.ts";
import { hostAt, textOf } from "../../host/host.ts";

/** A number under /proc/sys/kernel. */
export function kernelSetting(name: string): number | undefined {
  const text = textOf(hostAt(), `/proc/sys/kernel/${name}`);
  return text === undefined ? undefined : Number(text);
}

/** Per-CPU BPF maps have a value for each `possible` CPU; events open only on `online` ones. */
export function cpuList(kind: "online" | "possible"): number[] {
  return decodeText(hostAt().readFile(`/sys/devices/system/cpu/${kind}`)).trim().split(",").flatMap(
    (range) => {
      const [first, last = first] = range.split("-").map(Number);
      return Array.from({ length: last - first + 1 }, (_, index) => first + index);
    },
  );
}

function numberedEntries(directory: string): number[] {
  const entries = unlessUnreachable(() => hostAt().list(directory)) ?? [];
  return entries.map(({ name }) => Number(name)).filter(Number.isInteger);
}

export function allProcesses(): number[] {
  return numberedEntries("/proc");
}

/** Empty once the process is gone. */
export function threadsOf(pid: number): number[] {
  return numberedEntries(`/proc/${pid}/task`);
}

/**
 * The process that a thread belongs to. Users may give a thread's id, copied from top or ps, in place of a
 * process's.
 */
export function processOf(id: number): number | undefined {
  const pid = /^Tgid:\s*(\d+)/m.exec(textOf(hostAt(), `/proc/${id}/status`) ?? "")?.[1];
  return pid === undefined ? undefined : Number(pid);
}

/** `state` is ps's letter: `T` is stopped and `Z` has ended. */
export function processStatus(pid: number): { state: string; parent: number } | undefined {
  const stat = textOf(hostAt(), `/proc/${pid}/stat`);
  if (!stat) return undefined;
  // The command's name comes before these fields, and may hold spaces and parentheses.
  const [state, parent] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state, parent: Number(parent) };
}

/** A process and then its descendants, parents first. This process is never among the descendants. */
export function processTree(pid: number): number[] {
  const children = Map.groupBy(allProcesses(), (each) => processStatus(each)?.parent);
  const tree = new Set([pid]);
  for (const parent of tree) {
    for (const child of children.get(parent) ?? []) if (child !== Deno.pid) tree.add(child);
  }
  return [...tree];
}
