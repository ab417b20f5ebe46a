// USDT semaphores that the kernel cannot raise in a starting program. It raises a semaphore in the first writable
// mapping of its page of the file. lld puts the RELRO segment in the same page as the data, and that segment is
// writable until the dynamic linker is done, so the kernel raises a copy that the program never reads.
import { addWarning, unlessUnreachable } from "../../../bytes/error.ts";
import { viewOf } from "../../../bytes/source.ts";
import type { Segment } from "../../../elf/segments.ts";
import { onFile } from "../../../host/file.ts";
import { LiveProcess } from "../../../host/process.ts";
import type { HeldChild } from "../../sys/child.ts";
import { pageSize } from "../../sys/libc.ts";
import { releaseUntilExec } from "./exec_stop.ts";

/** One site of a probe whose semaphore has such a copy. */
export interface ShadowedSemaphore {
  readonly path: string;
  /** The probe, as messages call it. */
  readonly name: string;
  readonly fileOffset: bigint;
  readonly semaphoreOffset: bigint;
}

/** Whether several writable segments map the page of the file that has this offset. */
export function isMappedTwice(segments: readonly Segment[], offset: bigint): boolean {
  const page = BigInt(pageSize());
  return segments.filter(({ type, flags, fileOffset, fileSize }) =>
    type === "LOAD" && flags.includes("W") && fileSize > 0 &&
    fileOffset / page <= offset / page && offset / page <= (fileOffset + BigInt(fileSize - 1)) / page
  ).length > 1;
}

/**
 * Lets a held command start, and raises its semaphores between its exec and its first instruction. The kernel
 * lowers them at the end of the trace, since by then only the right mapping is writable.
 */
export function releaseWithSemaphores(
  child: HeldChild,
  sites: readonly ShadowedSemaphore[],
  warnings: string[],
): void {
  if (sites.length === 0) return child.release();
  using stopped = releaseUntilExec(child);
  // The kernel counts each site once, however many programs are attached to it.
  for (const site of new Map(sites.map((site) => [`${site.path} ${site.fileOffset}`, site])).values()) {
    if (stopped && unlessUnreachable(() => onFile(site.path, () => raise(child.pid, site)))) continue;
    addWarning(
      warnings,
      `${site.name} may never fire: in a file that lld linked, the kernel raises the wrong copy of its ` +
        "semaphore (trace with --pid, or link with -z separate-loadable-segments)",
    );
  }
}

/** False if the file is not mapped yet, as a library is not. */
function raise(pid: number, { path, fileOffset, semaphoreOffset }: ShadowedSemaphore): boolean {
  const realPath = Deno.realPathSync(path);
  const mappings = new LiveProcess(pid).mappings.filter((each) => each.path === realPath);
  const mappingsOf = (offset: bigint, isWritable: boolean) =>
    mappings.filter(({ permissions, fileOffset, start, end }) =>
      permissions.includes("w") === isWritable && fileOffset <= offset && offset < fileOffset + end - start
    );
  const mapping = mappingsOf(semaphoreOffset, true).at(-1);
  // The site's page may be mapped twice too. The kernel lowers the semaphore for each breakpoint that it removes,
  // and leaves the breakpoint in if the semaphore would go below zero.
  const breakpoints = mappingsOf(fileOffset, false).length;
  if (!mapping) return false;
  using memory = Deno.openSync(`/proc/${pid}/mem`, { read: true, write: true });
  const counter = new Uint8Array(2);
  memory.seekSync(mapping.start + semaphoreOffset - mapping.fileOffset, Deno.SeekMode.Start);
  memory.readSync(counter);
  viewOf(counter).setUint16(0, viewOf(counter).getUint16(0, true) + breakpoints, true);
  memory.seekSync(-counter.length, Deno.SeekMode.Current);
  memory.writeSync(counter);
  return true;
}
