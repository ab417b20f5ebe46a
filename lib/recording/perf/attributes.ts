import type { Cursor } from "../../bytes/cursor.ts";
import type { Counter } from "../stream/events.ts";

/** Bits of perf_event_attr.sample_type. */
export const SAMPLE = {
  ip: 1 << 0,
  tid: 1 << 1,
  time: 1 << 2,
  address: 1 << 3,
  read: 1 << 4,
  callChain: 1 << 5,
  id: 1 << 6,
  cpu: 1 << 7,
  period: 1 << 8,
  streamId: 1 << 9,
  raw: 1 << 10,
  branchStack: 1 << 11,
  userRegisters: 1 << 12,
  userStack: 1 << 13,
  identifier: 1 << 16,
} as const;

/** Bits of read_format. */
export const READ = { timeEnabled: 1, timeRunning: 2, id: 4, group: 8, lost: 16 } as const;

/** Bits of branch_sample_type. */
export const BRANCH = { callStack: 1 << 11, hardwareIndex: 1 << 17, counters: 1 << 19 } as const;

/**
 * A perf_event_attr, and the layout of the event's records. A field that the records lack has the offset 0.
 */
export interface Attribute extends Counter {
  readonly index: number;
  readonly type: number;
  readonly config: bigint;
  readonly sampleType: number;
  readonly readFormat: number;
  readonly branchType: number;
  readonly fixedPeriod: number;
  /** Samples a second, or 0 if it has a fixed period. */
  readonly frequency: number;
  /** It causes a record whenever a thread leaves a CPU or gets one. */
  readonly reportsSwitches: boolean;
  /** The kernel's name for its tracepoint, whatever the event is called. */
  tracepoint?: string;
  readonly registerCount: number;
  /**
   * True if the samples have an address and a thread, and nothing after their fixed fields but a call chain.
   * Such samples can be merged and counted without being decoded.
   */
  readonly isPlain: boolean;
  readonly usesMonotonicClock: boolean;
  /** The counter values in its samples are those of one thread, rather than of all that share the event's id. */
  readonly countsByThread: boolean;
  /** The distance of the thread's id from the end of a record other than a sample. */
  readonly tidFromEnd: number;
  /** Offsets in a sample, from the start of its header. */
  readonly ipAt: number;
  readonly tidAt: number;
  readonly timeAt: number;
  readonly addressAt: number;
  readonly idAt: number;
  readonly cpuAt: number;
  readonly periodAt: number;
  readonly fixedBytes: number;
  /** Distances from the end of any other record. */
  readonly timeFromEnd: number;
  readonly idFromEnd: number;
}

const FLAG = {
  inherit: 1,
  excludeUser: 4,
  excludeKernel: 5,
  frequency: 10,
  sampleIdAll: 18,
  useClockId: 25,
  contextSwitch: 26,
  defersCallChain: 38,
};
export const CLOCK_MONOTONIC = 1;
const FIRST_VERSION_BYTES = 64;

/**
 * Reads a perf_event_attr that fills `cursor`. The struct has grown over the years, and the fields that an
 * older one lacks are zero.
 */
export function readAttribute(cursor: Cursor, index: number): Attribute {
  cursor.need(FIRST_VERSION_BYTES, "event attribute");
  const field = (at: number) => at + 8 <= cursor.data.length ? cursor.seek(at).u64() : 0n;
  const bits = (at: number) => Number(field(at) & 0x7fffffffn);
  // A big-endian compiler fills a bit field from the top of each byte.
  const flag = (bit: number) =>
    Boolean(cursor.data[40 + (bit >> 3)] >> (cursor.littleEndian ? bit & 7 : 7 - (bit & 7)) & 1);
  const type = cursor.seek(0).u32();
  const config = field(8);
  const sampleType = bits(24);
  const { identifier, ip, tid, time, address, id, streamId, cpu, period } = SAMPLE;
  const present = (fields: number[]) => fields.filter((bit) => sampleType & bit);
  const head = present([identifier, ip, tid, time, address, id, streamId, cpu, period]);
  const tail = flag(FLAG.sampleIdAll) ? present([identifier, cpu, streamId, id, time, tid]) : [];
  const place = (fields: number[], bit: number) => 8 * (fields.indexOf(bit) + 1);
  const userRegisters = sampleType & SAMPLE.userRegisters ? field(80) : 0n;
  const modifier = flag(FLAG.excludeKernel) ? ":u" : flag(FLAG.excludeUser) ? ":k" : "";
  return {
    index,
    type,
    config,
    name: defaultName(type, config) + modifier,
    unit: type === 1 && config <= 1n ? "nanoseconds" : "count",
    userRegisters,
    hasStacks: Boolean(sampleType & (SAMPLE.callChain | SAMPLE.userStack)),
    sampleType,
    readFormat: bits(32),
    branchType: bits(72),
    fixedPeriod: flag(FLAG.frequency) ? 1 : Number(field(16)),
    frequency: flag(FLAG.frequency) ? Number(field(16)) : 0,
    reportsSwitches: flag(FLAG.contextSwitch),
    registerCount: userRegisters.toString(2).replaceAll("0", "").length,
    stackBytes: cursor.data.length >= 96 ? cursor.seek(88).u32() : 0,
    maxStack: cursor.data.length >= 112 ? cursor.seek(108).u16() : 0,
    countsByThread: flag(FLAG.inherit) && Boolean(sampleType & tid),
    tidFromEnd: place(tail, tid) && place(tail, tid) - 4,
    isPlain: !flag(FLAG.defersCallChain) && (sampleType & (ip | tid)) === (ip | tid) &&
      (sampleType & ~head.reduce((a, b) => a | b, SAMPLE.callChain)) === 0,
    usesMonotonicClock: flag(FLAG.useClockId) && cursor.data.length >= 96 &&
      cursor.seek(92).i32() === CLOCK_MONOTONIC,
    ipAt: place(head, ip),
    tidAt: place(head, tid),
    timeAt: place(head, time),
    addressAt: place(head, address),
    idAt: place(head, identifier) || place(head, id),
    cpuAt: place(head, cpu),
    periodAt: place(head, period),
    fixedBytes: 8 + 8 * head.length,
    timeFromEnd: place(tail, time),
    idFromEnd: place(tail, identifier) || place(tail, id),
  };
}

const GENERIC_NAMES = [
  "cycles instructions cache-references cache-misses branches branch-misses bus-cycles " +
  "stalled-cycles-frontend stalled-cycles-backend ref-cycles",
  "cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults major-faults " +
  "alignment-faults emulation-faults dummy bpf-output cgroup-switches",
].map((names) => names.split(" "));

/** For recordings that do not name their events. */
function defaultName(type: number, config: bigint): string {
  const kind = ["hardware", "software", "tracepoint", "cache", "raw", "breakpoint"][type] ?? `pmu${type}`;
  return GENERIC_NAMES[type]?.[Number(config & 0xffffffffn)] ?? `${kind}:0x${config.toString(16)}`;
}
