import { viewOf } from "../../../bytes/source.ts";

/** The bit of each one-bit field of perf_event_attr. */
const FLAG_BITS = {
  disabled: 0,
  inherit: 1,
  excludeUser: 4,
  excludeKernel: 5,
  excludeHypervisor: 6,
  mmap: 8,
  comm: 9,
  frequency: 10,
  enableOnExec: 12,
  task: 13,
  watermark: 14,
  mmapData: 17,
  sampleIdAll: 18,
  excludeGuest: 20,
  excludeKernelCallChain: 21,
  excludeUserCallChain: 22,
  mmap2: 23,
  commExec: 24,
  useClock: 25,
  contextSwitch: 26,
  kernelSymbols: 29,
  bpfEvents: 30,
  buildId: 34,
} as const;

const PRECISION_BIT = 15;

export type PerfAttributeFlag = keyof typeof FLAG_BITS;

/** A perf_event_attr, as perf_event_open(2) takes it and perf.data keeps it. An absent field is zero. */
export interface PerfAttribute {
  readonly type: number;
  readonly config: bigint;
  readonly flags?: Readonly<Partial<Record<PerfAttributeFlag, boolean>>>;
  /** Events between samples or, with the `frequency` flag, samples a second. */
  readonly period?: number;
  readonly sampleType?: number;
  readonly readFormat?: number;
  /** Samples before a reader is woken or, with the `watermark` flag, bytes. */
  readonly wakeup?: number;
  /** For a probe, the address of its path or function name. */
  readonly config1?: bigint;
  /** For a probe, its offset. */
  readonly config2?: bigint;
  readonly userRegisters?: bigint;
  readonly userStackBytes?: number;
  readonly clock?: number;
  /** From 0 to 3: how little the sampled address may skid. */
  readonly precision?: number;
}

/** PERF_ATTR_SIZE_VER5, of Linux 4.1: it has all that we set, and old readers know it. */
export const ATTRIBUTE_BYTES = 112;

/** Little-endian, like every machine that can record. */
export function encodeAttribute(attribute: PerfAttribute): Uint8Array {
  const bytes = new Uint8Array(ATTRIBUTE_BYTES);
  const view = viewOf(bytes);
  const u32 = (offset: number, value = 0) => view.setUint32(offset, value, true);
  const u64 = (offset: number, value: number | bigint = 0) => view.setBigUint64(offset, BigInt(value), true);
  u32(0, attribute.type);
  u32(4, ATTRIBUTE_BYTES);
  u64(8, attribute.config);
  u64(16, attribute.period);
  u64(24, attribute.sampleType);
  u64(32, attribute.readFormat);
  for (const [name, bit] of Object.entries(FLAG_BITS)) {
    if (attribute.flags?.[name as PerfAttributeFlag]) bytes[40 + (bit >> 3)] |= 1 << (bit & 7);
  }
  view.setUint32(40, view.getUint32(40, true) | (attribute.precision ?? 0) << PRECISION_BIT, true);
  u32(48, attribute.wakeup);
  u64(56, attribute.config1);
  u64(64, attribute.config2);
  u64(80, attribute.userRegisters);
  u32(88, attribute.userStackBytes);
  u32(92, attribute.clock);
  return bytes;
}
