// The records that the recorder makes up for the threads and mappings that existed before the recording. All
// are little-endian.
import { concatBytes, viewOf } from "../../../bytes/source.ts";
import { encodeText } from "../../../bytes/text.ts";
import { type KernelSymbolEvent, MODE } from "../../stream/events.ts";
import { SAMPLE } from "../attributes.ts";
import { USER_RECORD } from "../metadata.ts";
import { RECORD, SWITCH_OUT, SWITCH_PREEMPTED } from "../side_records.ts";

/**
 * The fields of every sample that we write. They also decide the trailer of every other record, which is the
 * thread, the time, the CPU and the event's id.
 */
export const BASIC_SAMPLE = SAMPLE.identifier | SAMPLE.ip | SAMPLE.tid | SAMPLE.time | SAMPLE.cpu |
  SAMPLE.period;

export const MISC_MMAP_DATA = 1 << 13;
export const MISC_MMAP_BUILD_ID = 1 << 14;
/** Tells a reader not to copy the parent's mappings. */
const MISC_FORK_EXEC = 1 << 13;
const MISC_BUILD_ID_SIZE = 1 << 15;
export const LONGEST_BUILD_ID_BYTES = 20;
/** Where an MMAP2 record has either a build id or a device and inode. */
export const MMAP2_IDENTITY_OFFSET = 40;

export function u32s(...values: number[]): Uint8Array {
  return new Uint8Array(Uint32Array.from(values).buffer);
}

export function u64s(...values: (number | bigint)[]): Uint8Array {
  return new Uint8Array(BigUint64Array.from(values, BigInt).buffer);
}

/** Encodes text with a closing NUL, and pads it with more NULs to a multiple of `unit` bytes. */
export function paddedText(text: string, unit = 8): Uint8Array {
  const bytes = encodeText(text);
  return concatBytes([bytes, new Uint8Array(unit - bytes.length % unit)]);
}

function record(type: number, misc: number, ...parts: Uint8Array[]): Uint8Array {
  const size = parts.reduce((sum, part) => sum + part.length, 8);
  return concatBytes([u32s(type, misc | size << 16), ...parts]);
}

/**
 * The fields that end every record but a sample. The event id is zero, which readers take for the first
 * event.
 */
function trailer(time: bigint, pid = 0, tid = 0): Uint8Array {
  return concatBytes([u32s(pid, tid), u64s(time, 0, 0)]);
}

/** A record with the time zero, which sorts before all samples. */
function earlyRecord(type: number, misc: number, ...parts: Uint8Array[]): Uint8Array {
  return record(type, misc, ...parts, trailer(0n));
}

export function threadNameRecord(pid: number, tid: number, name: string): Uint8Array {
  return earlyRecord(RECORD.comm, 0, u32s(pid, tid), paddedText(name));
}

export function existingThreadRecord(pid: number, tid: number, parent: number): Uint8Array {
  return earlyRecord(RECORD.fork, MISC_FORK_EXEC, u32s(pid, parent, tid, parent), u64s(0));
}

interface ExistingMapping {
  readonly start: bigint;
  readonly end: bigint;
  readonly fileOffset: bigint;
  readonly path: string;
  /** As in /proc/PID/maps: `r-x`. */
  readonly permissions: string;
  /** As stat(2) packs it. */
  readonly device: number;
  readonly inode: number;
}

export function userMappingRecord(pid: number, mapping: ExistingMapping): Uint8Array {
  const { start, end, permissions, device } = mapping;
  const MAP_PRIVATE = 2;
  const has = (letter: string, bit: number) => permissions.includes(letter) ? bit : 0;
  return earlyRecord(
    RECORD.mmap2,
    MODE.user | (has("x", 1) ? 0 : MISC_MMAP_DATA),
    u32s(pid, pid),
    u64s(start, end - start, mapping.fileOffset),
    u32s(device >>> 8 & 0xfff, device >>> 20 << 8 | device & 0xff),
    u64s(mapping.inode, 0),
    u32s(has("r", 1) | has("w", 2) | has("x", 4), MAP_PRIVATE),
    paddedText(mapping.path || "//anon"),
  );
}

export function kernelMappingRecord(
  name: string,
  start: bigint,
  size: bigint,
  fileOffset: bigint,
): Uint8Array {
  return earlyRecord(RECORD.mmap, MODE.kernel, u32s(-1, 0), u64s(start, size, fileOffset), paddedText(name));
}

/** With the default time of zero, the record sorts before all samples. */
export function kernelSymbolRecord(
  { name, start, size, isRemoved }: KernelSymbolEvent,
  time = 0n,
): Uint8Array {
  const KSYMBOL_BPF = 1;
  const fields = [u64s(start), u32s(size, KSYMBOL_BPF | Number(isRemoved) << 16), paddedText(name)];
  return record(RECORD.ksymbol, 0, ...fields, trailer(time));
}

export function bpfLoadRecord(id: number, tag: Uint8Array): Uint8Array {
  const PROGRAM_LOADED = 1;
  return earlyRecord(RECORD.bpf, 0, u32s(PROGRAM_LOADED, id), tag);
}

export function lostRecord(count: number, time: bigint): Uint8Array {
  return record(RECORD.lost, 0, u64s(0, count), trailer(time));
}

/** A thread as it was found when the recording began. */
export interface ThreadSnapshot {
  readonly pid: number;
  readonly tid: number;
  readonly isRunnable: boolean;
  /** Innermost first. */
  readonly kernelStack: readonly bigint[];
  readonly user?: { readonly sp: bigint; readonly pc: bigint; readonly stack: Uint8Array };
}

/** The fields of a snapshot's sample. Its registers are the stack pointer and the program counter. */
export const SNAPSHOT_SAMPLE = BASIC_SAMPLE & ~SAMPLE.period | SAMPLE.callChain | SAMPLE.userRegisters |
  SAMPLE.userStack;

/**
 * The records that the kernel would have written had the thread just left the CPU: a sample of the event
 * `id`, and a context switch.
 */
export function snapshotRecords(
  { pid, tid, isRunnable, kernelStack, user }: ThreadSnapshot,
  id: bigint,
  time: bigint,
): Uint8Array {
  const [KERNEL_MARK, ABI_64] = [-128, 2];
  const chain = kernelStack.length > 0 ? [KERNEL_MARK, ...kernelStack] : [];
  const stack = user?.stack.length
    ? [u64s(user.stack.length), user.stack, u64s(user.stack.length)]
    : [u64s(0)];
  return concatBytes([
    record(
      RECORD.sample,
      chain.length > 0 ? MODE.kernel : MODE.user,
      u64s(id, kernelStack[0] ?? user?.pc ?? 0),
      u32s(pid, tid),
      u64s(time, 0, chain.length, ...chain),
      user ? u64s(ABI_64, user.sp, user.pc) : u64s(0),
      ...stack,
    ),
    record(RECORD.switch, SWITCH_OUT | (isRunnable ? SWITCH_PREEMPTED : 0), trailer(time, pid, tid)),
  ]);
}

/**
 * PERF_RECORD_FINISHED_ROUND ends one pass over the rings. It tells readers that no record still to come is
 * older than the records before the previous such mark, so they can sort those and pass them on.
 */
export function finishedRoundRecord(): Uint8Array {
  return record(USER_RECORD.finishedRound, 0);
}

function buildIdBytes(id: string): Uint8Array {
  const bytes = new Uint8Array(LONGEST_BUILD_ID_BYTES);
  bytes.setFromHex(id);
  return bytes;
}

export function buildIdRecord(path: string, id: string, mode: number): Uint8Array {
  const fields = [u32s(-1), buildIdBytes(id), u32s(id.length / 2), paddedText(path, 64)];
  return record(0, mode | MISC_BUILD_ID_SIZE, ...fields);
}

/** Puts a build id in place of an MMAP2 record's device and inode. */
export function setMappingBuildId(mapping: Uint8Array, id: string): void {
  const view = viewOf(mapping);
  view.setUint16(4, view.getUint16(4, true) | MISC_MMAP_BUILD_ID, true);
  mapping.set(concatBytes([u32s(id.length / 2), buildIdBytes(id)]), MMAP2_IDENTITY_OFFSET);
}
