import type { ByteOrder } from "../../bytes/cursor.ts";
import { BpfPrograms } from "./bpf_programs.ts";
import type { TraceField } from "./trace_fields.ts";

/**
 * Whose code an address is in. The values are perf's PERF_RECORD_MISC_ CPU modes, except for `named`: such an
 * address is an index into the recording's `locations`.
 */
export const MODE = {
  unknown: 0,
  kernel: 1,
  user: 2,
  hypervisor: 3,
  guestKernel: 4,
  guestUser: 5,
  named: 6,
} as const;
export const MODE_MASK = 7;
/** Marks an address that follows a call, rather than one where the CPU was stopped. */
export const IS_RETURN = 8;

/** The pid under which a recording lists the kernel's mappings. */
export const KERNEL_PID = -1;

/** The event that accounts for each thread's whole life. It is derived from others as a recording is read. */
export const WALL = "wall";

/**
 * What a sample's thread was doing, as far as that is known without symbolizing its stack. `unknown` is for a
 * time whose records were lost.
 */
export const ACTIVITY = { running: 0, preempted: 1, blocked: 2, unknown: 3 } as const;

/** A record has at most 64 KiB and an address at least 4 bytes, so no call chain is deeper than this. */
const MAX_DEPTH = 1 << 14;

export function addressOfWords(high: number, low: number): bigint {
  return BigInt(high >>> 0) << 32n | BigInt(low >>> 0);
}

/** A sample as recorded. A reader fills the same one again and again, so that samples make no garbage. */
export class RawSample {
  readonly kind = "sample";
  /** The index of its counter. */
  counter = 0;
  pid = -1;
  tid = -1;
  cpu = -1;
  /** The sample's thread and names. It is set only by formats that have no records of forks and renames. */
  task:
    | { readonly pid: number; readonly tid: number; readonly process: string; readonly thread: string }
    | undefined;
  /** Seconds on the recording's clock, or NaN. */
  time = NaN;
  /** How many equal samples it stands for, and the sum of their periods. */
  count = 1;
  period = 1;
  depth = 0;
  /** The stack, innermost first: two words for each address, low first. */
  readonly addresses = new Int32Array(2 * MAX_DEPTH);
  /** For each address, its MODE and IS_RETURN. */
  readonly flags = new Uint8Array(MAX_DEPTH);
  /** The bytes that `registersAt` and `stackAt` point into. */
  view: DataView = new DataView(new ArrayBuffer(0));
  /** PERF_SAMPLE_REGS_ABI_: 0 without user registers, 1 for a 32-bit process, 2 for a 64-bit one. */
  registerAbi = 0;
  registersAt = 0;
  stackAt = 0;
  stackBytes = 0;
  /** Which of perf's registers are at `registersAt`, as a bit mask. */
  registerMask = 0n;
  /** Where in `view` a tracepoint's fields are. */
  rawAt = 0;
  rawBytes = 0;
  /** Where in `view` the address of the touched data is, or 0. */
  dataAddressAt = 0;
  activity: number = ACTIVITY.running;
  /** The name of the thread's state, in the formats that have names in place of addresses. */
  state: string | undefined;

  push(high: number, low: number, flags: number): void {
    if (this.depth === MAX_DEPTH) return;
    this.addresses[2 * this.depth] = low;
    this.addresses[2 * this.depth + 1] = high;
    this.flags[this.depth++] = flags;
  }

  address(index: number): bigint {
    return addressOfWords(this.addresses[2 * index + 1], this.addresses[2 * index]);
  }
}

export interface FileNode {
  readonly major: number;
  readonly minor: number;
  readonly inode: number;
  /** Tells apart two files that had the same inode number in turn. */
  readonly generation: number;
}

export interface MapEvent {
  readonly kind: "map";
  readonly pid: number;
  readonly mode: number;
  readonly time: number;
  readonly start: bigint;
  readonly end: bigint;
  readonly fileOffset: bigint;
  readonly path: string;
  readonly isExecutable: boolean;
  readonly isHugePage: boolean;
  /** As the kernel read it when the file was mapped. */
  readonly buildId: string | null;
  readonly node: FileNode | null;
}

/** A mapping in a hwpmc log, which names a whole ELF file. Its extent comes from the file's own headers. */
export interface ImageEvent {
  readonly kind: "image";
  readonly pid: number;
  readonly path: string;
  readonly placement:
    | { readonly start: bigint }
    | { readonly entry: bigint }
    | { readonly interpreterBase: bigint; readonly programBase: bigint };
}

/** Kernel code that is in no file: a BPF program, a trampoline, a probe's slot. */
export interface KernelSymbolEvent {
  readonly kind: "kernel-symbol";
  readonly name: string;
  readonly start: bigint;
  readonly size: number;
  readonly isBpf: boolean;
  readonly isRemoved: boolean;
}

export interface ForkEvent {
  readonly kind: "fork";
  readonly pid: number;
  readonly tid: number;
  readonly parentPid: number;
  readonly parentTid: number;
  /** False for a process that was there before the recording, whose mappings are all listed. */
  readonly inheritsMappings: boolean;
  /** In seconds; 0 or absent if it is not known. */
  readonly time?: number;
}

export interface NameEvent {
  readonly kind: "name";
  readonly pid: number;
  readonly tid: number;
  readonly name: string;
  readonly isExec: boolean;
  readonly time?: number;
}

/**
 * A thread leaves a CPU, or gets one. Only `WallReader` asks for these events, and it does not pass them on.
 */
export interface SwitchEvent {
  readonly kind: "switch";
  pid: number;
  tid: number;
  time: number;
  isOut: boolean;
  isPreempted: boolean;
}

export type RecordedEvent =
  | SwitchEvent
  | RawSample
  | MapEvent
  | ImageEvent
  | KernelSymbolEvent
  | ForkEvent
  | NameEvent
  | { readonly kind: "unmap"; readonly pid: number; readonly start: bigint; readonly end: bigint }
  | { readonly kind: "exit"; readonly pid: number; readonly tid: number; readonly time?: number }
  | { readonly kind: "lost"; readonly what: "records" | "samples"; readonly count: number };

/**
 * Counts samples straight from their records, so that the reader need not decode them. Addresses and flags
 * are as in a RawSample.
 */
export interface ChainCounter {
  /**
   * Starts a sample. Returns false if the reader must decode this sample and return it from `next` instead.
   */
  begin(counter: number, pid: number, tid: number, count: number, period: number): boolean;
  addSampled(high: number, low: number, flags: number): void;
  addCaller(high: number, low: number, flags: number): void;
  /**
   * Adds the addresses from the word `at` on, for as long as `addCaller` has seen them before. Returns the
   * index of the first word that was not added.
   */
  addKnownCallers(words: Int32Array, at: number, end: number, flags: number): number;
}

/** One pass over a recording, in time order. */
export interface EventReader {
  /**
   * Lets the reader merge equal samples that have no other event between them. Their times, CPUs and order
   * are then lost.
   */
  mayMergeSamples?: boolean;
  /** If `mayMergeSamples` is set, the reader may pass samples to this counter rather than return them. */
  chainCounter?: ChainCounter;
  next(): RecordedEvent | undefined;
  /** The share of the input passed so far, or NaN when its size is not known. */
  readonly progress: number;
}

/** What a recording counts, such as cycles. */
export interface Counter {
  name: string;
  /** What a period measures. */
  readonly unit: "nanoseconds" | "count" | "bytes";
  /** Which of perf's registers a sample holds for its user stack, as a bit mask. */
  readonly userRegisters: bigint;
  readonly hasStacks: boolean;
  /** The depth at which the event was asked to cut call chains. 0 or absent leaves that to the kernel. */
  readonly maxStack?: number;
  /** How many bytes of the user stack each sample saves. */
  readonly stackBytes?: number;
  /** A tracepoint's fields, if the recording describes them. */
  fields?: readonly TraceField[];
  /**
   * True for a `wall` that is derived from another tool's recording. The user did not ask to record it, so
   * its samples are not counted with the recorded ones.
   */
  readonly isImplied?: boolean;
  /** Set if the file does not say how many samples each of its entries stands for. An entry then counts as one. */
  readonly lacksCounts?: true;
}

export interface RecordedBuildId {
  readonly id: string;
  readonly mode: number;
}

/** The content id of a mapped file that has no build id. */
export interface KeptIdentity extends FileNode {
  readonly path: string;
  readonly contentId: string;
}

/** A process's perf map, as it was when the process or the recording ended. */
export interface KeptJitMap {
  readonly pid: number;
  /** When the process first mapped JIT code, which tells it from others that had its id. */
  readonly since: number;
  /** Each step says that between two times the file grew to a size. */
  readonly growth: readonly { readonly after: number; readonly by: number; readonly size: number }[];
  readonly text: Uint8Array;
}

export interface KeptFiles {
  readonly identities: readonly KeptIdentity[];
  readonly jitMaps: readonly KeptJitMap[];
  readonly jitDumps: readonly KeptJitDump[];
}

/** The jitdump of a process that ran in a container. `path` is the one that the process mapped. */
export interface KeptJitDump {
  readonly pid: number;
  readonly path: string;
  readonly bytes: Uint8Array;
}

/** What a recording says of itself and of the system that it was made on. */
export class RecordingFacts {
  readonly counters: Counter[] = [];
  /** By path, as read when the recording ended. Several files may have had one path. */
  readonly buildIds = new Map<string, RecordedBuildId[]>();
  readonly bpfPrograms = new BpfPrograms();
  readonly warnings: string[] = [];
  /** What `objscope record` kept with its recording. */
  kept: KeptFiles | null = null;
  hostname: string | null = null;
  release: string | null = null;
  arch: string | null = null;
  commandLine: string[] = [];
  lastSampleTime: number | null = null;
  firstSampleTime: number | null = null;
  /** Whether times are CLOCK_MONOTONIC's, which JIT runtimes use. */
  hasMonotonicClock = false;
  /** Seconds to add to a time to reach the wall clock. */
  wallClockOffset: number | null = null;
  /** Turns the CPU's counter into seconds on the recording's clock. */
  timeOfCycles: ((cycles: bigint) => number) | null = null;
}

/** A place in the code that another tool has named already. */
export interface NamedLocation {
  readonly name: string;
  /** False if that tool found no name. */
  readonly hasSymbol: boolean;
  readonly dso: string;
  readonly buildId: string | null;
  readonly address: bigint | null;
  readonly kind: "user" | "kernel" | "jit";
  /** Whether it was inlined into the next location of the stack. */
  readonly isInlined: boolean;
  /** Its source lines and inlined calls, innermost first. */
  readonly source: readonly {
    readonly function: string | null;
    readonly file: string | null;
    readonly line: number | null;
    readonly column: null;
  }[];
}

export interface Recording {
  readonly format: "perf.data" | "hwpmc" | "folded" | "pprof";
  /** What the addresses of the mode `named` stand for. The list may grow as samples are read. */
  readonly locations?: readonly NamedLocation[];
  readonly byteOrder: ByteOrder;
  readonly facts: RecordingFacts;
  /**
   * Starts a pass over the events. A caller that needs no samples, or no `wall`, passes false for that
   * argument, which saves the work of decoding or deriving them.
   */
  events(withSamples?: boolean, withWall?: boolean): EventReader;
}
