// What is loaded in the running kernel, by any loader.
import { type BpfLinkInfo, linksById } from "../../linux/bpf/inspect/links.ts";
import {
  type BpfMapInfo,
  type KernelBpfMap,
  mapInfoById,
  openKernelMap,
} from "../../linux/bpf/inspect/maps.ts";
import { allIds, findById, heldBy, openObject } from "../../linux/bpf/inspect/objects.ts";
import { type BpfProgramInfo, KernelBpfProgram } from "../../linux/bpf/inspect/program.ts";

export type { BpfProgramMatch } from "../../linux/bpf/inspect/match.ts";
export type { BpfLinkInfo, BpfMapInfo, BpfProgramInfo, KernelBpfMap, KernelBpfProgram };

/** Whose BPF objects to list. */
export interface BpfListOptions {
  /** Only what this process holds. By default, everything on the machine. */
  readonly pid?: number;
}

/**
 * Opens a program that is loaded in the kernel, by its id or by the path of its pin or its link's pin. Throws
 * `not-found` if there is none. Needs Linux and root.
 *
 * @example
 * openBpfProgram("/sys/fs/bpf/filter").info.runCount
 */
export function openBpfProgram(idOrPin: number | string): KernelBpfProgram {
  return new KernelBpfProgram(openObject("program", idOrPin));
}

/**
 * Opens a map in the kernel, by its id or by the path of its pin. Keys and values are decoded by the BTF that came
 * with the map. The handle only reads, unless `write` is set. Throws `not-found` if there is no such map.
 *
 * @example
 * openBpfMap("/sys/fs/bpf/deny").entries()
 */
export function openBpfMap(
  idOrPin: number | string,
  options: { readonly write?: boolean } = {},
): KernelBpfMap {
  return openKernelMap(idOrPin, options.write === true);
}

/**
 * The loaded BPF programs, by id. A process holds a program through a descriptor, a link or a probe's perf event.
 *
 * @example
 * listBpfPrograms({ pid: 4121 }).map(({ name, runCount }) => [name, runCount])
 */
export function listBpfPrograms({ pid }: BpfListOptions = {}): BpfProgramInfo[] {
  return sorted(pid === undefined ? allIds("program") : heldBy(pid).program).flatMap((id) => {
    using descriptor = findById("program", id);
    return descriptor ? [new KernelBpfProgram(descriptor).info] : [];
  });
}

/** The BPF maps in the kernel, by id. A process's maps are those that it has open and those that its programs use. */
export function listBpfMaps({ pid }: BpfListOptions = {}): BpfMapInfo[] {
  const ids = pid === undefined
    ? allIds("map")
    : new Set([...heldBy(pid).map, ...listBpfPrograms({ pid }).flatMap(({ mapIds }) => mapIds)]);
  return sorted(ids).flatMap((id) => mapInfoById(id) ?? []);
}

/** The links that attach BPF programs, by id. */
export function listBpfLinks({ pid }: BpfListOptions = {}): BpfLinkInfo[] {
  return linksById(sorted(pid === undefined ? allIds("link") : heldBy(pid).link));
}

function sorted(ids: Iterable<number>): number[] {
  return [...ids].sort((a, b) => a - b);
}
