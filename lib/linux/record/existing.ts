// The kernel reports only what happens after an event is opened. This file makes records for the threads,
// mappings and kernel code that existed before.
import type { AddressRange } from "../../bytes/address.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { decodeText } from "../../bytes/text.ts";
import { buildIdInNotes } from "../../dso/search/kernel.ts";
import { type Host, hostAt, textOf } from "../../host/host.ts";
import { parseMaps, type ProcessMapping } from "../../host/process.ts";
import { MODE } from "../../recording/stream/events.ts";
import {
  buildIdRecord,
  existingThreadRecord,
  kernelMappingRecord,
  kernelSymbolRecord,
  LONGEST_BUILD_ID_BYTES,
  threadNameRecord,
  userMappingRecord,
} from "../../recording/perf/write/records.ts";
import { parseModules } from "../../space/kernel/tables.ts";
import { isAnonymous } from "../../space/mapping_kind.ts";
import { processStatus, threadsOf } from "../sys/proc.ts";

const KERNEL = "[kernel.kallsyms]";
const BPF_IMAGE = /^([0-9a-f]+) t (bpf_(?:trampoline|dispatcher)_\w+)\t\[bpf\]$/gm;

/**
 * Records for a running process's threads and executable mappings or, with `withData`, all of its mappings.
 */
export function processRecords(pid: number, withData: boolean): Uint8Array[] {
  const threads = threadsOf(pid);
  const parent = processStatus(pid)?.parent ?? 0;
  const records = threads.flatMap((tid) => [
    existingThreadRecord(pid, tid, tid === pid ? parent : pid),
    threadNameRecord(pid, tid, textOf(hostAt(), `/proc/${pid}/task/${tid}/comm`)?.replace(/\n$/, "") ?? ""),
  ]);
  // A main thread that has ended shows no mappings.
  const mappings = threads.values().map((tid) =>
    parseMaps(textOf(hostAt(), `/proc/${pid}/task/${tid}/maps`) ?? "")
  )
    .find((all) => all.length > 0);
  const isCode = (mapping?: ProcessMapping) => Boolean(mapping?.permissions.includes("x"));
  // If a binary has moved all of its code to anonymous memory, only the data mapping after that code shows
  // which binary it is. So that binary's other mappings are recorded too.
  const followsAnonymousCode = (before?: ProcessMapping) => isCode(before) && isAnonymous(before!.path);
  const hosts = new Set(
    mappings?.filter(({ fileOffset }, at) => fileOffset > 0n && followsAnonymousCode(mappings[at - 1]))
      .map(({ path }) => path),
  );
  const wanted = mappings?.filter((mapping) => withData || isCode(mapping) || hosts.has(mapping.path)) ?? [];
  return [...records, ...wanted.map((mapping) => userMappingRecord(pid, mapping))];
}

export interface KernelDescription {
  readonly records: Uint8Array[];
  readonly buildIdRecords: Uint8Array[];
  readonly buildId: string | undefined;
  readonly kallsyms: Uint8Array;
  /** The addresses that the records name, the kernel's own first. */
  readonly ranges: AddressRange[];
}

/** Searches the text of kallsyms for one name, since parsing it all would delay the recording's start. */
export function addressInKallsyms(kallsyms: string, name: string): bigint | undefined {
  const found = kallsyms.indexOf(` ${name}\n`);
  if (found < 0) return undefined;
  return BigInt(`0x${kallsyms.slice(kallsyms.lastIndexOf("\n", found) + 1, found - 2)}`);
}

/** Where the kernel and its modules lie. Undefined if the addresses are hidden from this user. */
export function describeKernel(host: Host): KernelDescription | undefined {
  const read = (path: string) => unlessUnreachable(() => host.readFile(path)) ?? new Uint8Array();
  const idIn = (path: string) => buildIdInNotes(host, path)?.slice(0, 2 * LONGEST_BUILD_ID_BYTES);
  const kallsyms = read("/proc/kallsyms");
  const symbols = decodeText(kallsyms);
  const addressOf = (name: string) => addressInKallsyms(symbols, name) ?? 0n;
  const anchor = ["_text", "_stext"].find(addressOf);
  if (!anchor) return undefined;
  const start = addressOf(anchor);
  const end = addressOf("_edata") || addressOf("_etext") || (1n << 64n) - 1n;
  // The offset field holds the anchor's address, from which a reader learns the KASLR slide.
  const records = [kernelMappingRecord(KERNEL + anchor, start, end - start, start)];
  const ranges = [{ start, end }];
  const buildId = idIn("/sys/kernel/notes");
  const buildIdRecords = buildId ? [buildIdRecord(KERNEL, buildId, MODE.kernel)] : [];
  for (
    const [name, range] of parseModules(decodeText(read("/proc/modules")))
  ) {
    records.push(kernelMappingRecord(`[${name}]`, range.start, range.end - range.start, 0n));
    ranges.push(range);
    const id = idIn(`/sys/module/${name}/notes/.note.gnu.build-id`);
    if (id) buildIdRecords.push(buildIdRecord(`[${name}]`, id, MODE.kernel));
  }
  // kallsyms gives no size for BPF trampolines and dispatchers. As perf does, we assume one page for each.
  for (const [, digits, name] of symbols.includes("\t[bpf]") ? symbols.matchAll(BPF_IMAGE) : []) {
    const [start, size] = [BigInt(`0x${digits}`), 4096];
    records.push(
      kernelSymbolRecord({ kind: "kernel-symbol", name, start, size, isBpf: true, isRemoved: false }),
    );
  }
  return { records, buildIdRecords, buildId, kallsyms, ranges };
}
