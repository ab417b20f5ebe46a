import type { Cursor } from "../../bytes/cursor.ts";
import { bytesToHex } from "../../bytes/text.ts";
import { type FileNode, type MapEvent, MODE_MASK, type RecordedEvent } from "../stream/events.ts";

/** The kernel's records that we read. */
export const RECORD = {
  mmap: 1,
  lost: 2,
  comm: 3,
  exit: 4,
  fork: 7,
  sample: 9,
  mmap2: 10,
  lostSamples: 13,
  switch: 14,
  cpuSwitch: 15,
  ksymbol: 17,
  bpf: 18,
  /** The kernel's newest type, as of Linux 7.2. */
  deferredChain: 22,
} as const;

// Bit 13 of `misc` has a different meaning in each type of record.
const MMAP_DATA = 1 << 13;
const COMM_EXEC = 1 << 13;
const FORK_EXEC = 1 << 13;
export const SWITCH_OUT = 1 << 13;
/** The thread was preempted rather than blocked. Linux sets this since 4.17. */
export const SWITCH_PREEMPTED = 1 << 14;
const MMAP_BUILD_ID = 1 << 14;
/** A count of samples that `perf record --filter` dropped on purpose. */
const LOST_SAMPLES_BPF = 1 << 15;
const PROT_EXEC = 4;
const MAP_HUGETLB = 0x40000;
const KSYMBOL_BPF = 1;

/** Decodes a kernel record other than a sample. Returns undefined for an unknown type. */
export function readSideRecord(cursor: Cursor, time: number): RecordedEvent | undefined {
  const type = cursor.u32();
  const misc = cursor.u16();
  cursor.skip(2);
  const text = () => cursor.paddedString(cursor.remaining);
  switch (type) {
    case RECORD.mmap:
    case RECORD.mmap2:
      return readMap(cursor, type, misc, time);
    case RECORD.comm:
      return {
        kind: "name",
        pid: cursor.i32(),
        tid: cursor.i32(),
        name: text(),
        isExec: !!(misc & COMM_EXEC),
        time,
      };
    case RECORD.fork:
    case RECORD.exit: {
      const [pid, parentPid, tid, parentTid] = [cursor.i32(), cursor.i32(), cursor.i32(), cursor.i32()];
      if (type === RECORD.exit) return { kind: "exit", pid, tid, time };
      return { kind: "fork", pid, tid, parentPid, parentTid, inheritsMappings: !(misc & FORK_EXEC), time };
    }
    case RECORD.lost:
      cursor.skip(8);
      return { kind: "lost", what: "records", count: cursor.amount(8) };
    case RECORD.lostSamples:
      if (misc & LOST_SAMPLES_BPF) return undefined;
      return { kind: "lost", what: "samples", count: cursor.amount(8) };
    case RECORD.ksymbol: {
      const [start, size, isBpf] = [cursor.u64(), cursor.u32(), cursor.u16() === KSYMBOL_BPF];
      return { kind: "kernel-symbol", start, size, isBpf, isRemoved: !!(cursor.u16() & 1), name: text() };
    }
  }
}

function readMap(cursor: Cursor, type: number, misc: number, time: number): MapEvent {
  const pid = cursor.i32();
  cursor.skip(4);
  const [start, size, fileOffset] = [cursor.u64(), cursor.u64(), cursor.u64()];
  let buildId: string | null = null;
  let node: FileNode | null = null;
  let isExecutable = !(misc & MMAP_DATA);
  let isHugePage = false;
  if (type === RECORD.mmap2) {
    if (misc & MMAP_BUILD_ID) {
      const field = cursor.bytes(24);
      buildId = bytesToHex(field.subarray(4, 4 + field[0])) || null;
    } else {
      node = {
        major: cursor.u32(),
        minor: cursor.u32(),
        inode: cursor.amount(8),
        generation: cursor.amount(8),
      };
    }
    const protection = cursor.u32();
    // Some tools that write recordings leave the protection out.
    if (protection !== 0) isExecutable = !!(protection & PROT_EXEC);
    isHugePage = !!(cursor.u32() & MAP_HUGETLB);
  }
  return {
    kind: "map",
    pid,
    mode: misc & MODE_MASK,
    time,
    start,
    end: start + size,
    fileOffset,
    path: cursor.paddedString(cursor.remaining),
    isExecutable,
    isHugePage,
    buildId,
    node: node?.inode ? node : null,
  };
}
