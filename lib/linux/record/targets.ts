import { ObjscopeError } from "../../bytes/error.ts";
import { allProcesses, processOf, processTree, threadsOf } from "../sys/proc.ts";
import { ANY_THREAD } from "./events.ts";
import type { RecordOptions } from "./options.ts";

/** What was running before the recording, and is to be in it. */
export interface Targets {
  readonly processes: readonly number[];
  /** Samples are taken of the `sampled` threads. Mappings and forks are followed in the `watched` ones. */
  readonly sampled: readonly number[];
  readonly watched: readonly number[];
}

function ownerOf(id: number, what: string): number {
  const pid = processOf(id);
  if (!pid) throw new ObjscopeError("not-found", `no ${what} has the id ${id}`);
  return pid;
}

export function findTargets({ pid = [], tid = [], allCpus }: RecordOptions): Targets {
  if (allCpus) return { processes: allProcesses(), sampled: [ANY_THREAD], watched: [ANY_THREAD] };
  const tids = [...new Set([tid].flat())];
  const processes = new Set([
    ...tids.map((id) => ownerOf(id, "thread")),
    ...[pid].flat().flatMap((id) => processTree(ownerOf(id, "process"))),
  ]).values().toArray();
  const watched = processes.flatMap(threadsOf);
  return { processes, sampled: tids.length > 0 ? tids : watched, watched };
}
