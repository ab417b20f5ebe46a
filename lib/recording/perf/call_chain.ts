import { type ChainCounter, IS_RETURN, MODE, MODE_MASK, type RawSample } from "../stream/events.ts";
import type { Attribute } from "./attributes.ts";

/** The PERF_CONTEXT_ marks in a call chain are small negative numbers. */
function isMark(high: number, low: number): boolean {
  return high === -1 && low < 0 && low >= -4095;
}

/**
 * Every mark that Linux has defined is a multiple of 32. Another small negative number, such as -1, is data that
 * the kernel took for a return address in code without frame pointers. It ends the chain, but hides no frames.
 */
export function mayBeNewMark(low: number): boolean {
  return low % 32 === 0;
}

/** PERF_CONTEXT_USER_DEFERRED. A cookie follows it, in place of the user frames. */
const DEFERRED_MARK = -640;

/** The flags of the address after a mark, or -1 if the mark ends the chain. */
function flagsAfter(mark: number, flags: number): number {
  switch (mark) {
    case -512:
      return MODE.user;
    case -128:
      return MODE.kernel;
    case -32:
      return MODE.hypervisor;
    case -2048:
      return flags;
    case -2176:
      return MODE.guestKernel;
    case -2560:
      return MODE.guestUser;
  }
  return -1;
}

/** If `readChain` stopped at the mark of deferred frames, returns the offset of the cookie. Otherwise 0. */
export function cookieAfter(view: DataView, stop: number, end: number, littleEndian: boolean): number {
  return stop + 16 <= end && view.getBigInt64(stop, littleEndian) === BigInt(DEFERRED_MARK) ? stop + 8 : 0;
}

/** Adds a call chain to a sample's stack. Returns `end`, or the place of a mark that it cannot follow. */
export function readChain(
  sample: RawSample,
  view: DataView,
  start: number,
  end: number,
  sampleMode: number,
  littleEndian: boolean,
  /**
   * True if the chain's first address is to be skipped, because it is the sampled address again, or the place
   * that the CPU had skidded to.
   */
  repeatsAddress = sample.depth > 0,
): number {
  const { addresses, flags } = sample;
  const highAt = littleEndian ? 4 : 0;
  let depth = sample.depth;
  let flag = sampleMode;
  let at = start;
  for (; at < end; at += 8) {
    const high = view.getInt32(at + highAt, littleEndian);
    const low = view.getInt32(at + 4 - highAt, littleEndian);
    if (isMark(high, low)) {
      if ((flag = flagsAfter(low, flag)) < 0) break;
      continue;
    }
    if (!(repeatsAddress && flag === sampleMode) && (high | low) !== 0) {
      addresses[2 * depth] = low;
      addresses[2 * depth + 1] = high;
      flags[depth++] = flag;
    }
    repeatsAddress = false;
    flag |= IS_RETURN;
  }
  sample.depth = depth;
  return at;
}

/**
 * The fast form of `readChain`, for a plain little-endian sample: it passes the addresses to `counter`
 * straight from the record. Returns false if the sample has to be decoded instead.
 */
export function countChain(
  counter: ChainCounter,
  attribute: Attribute,
  words: Int32Array,
  at: number,
  size: number,
  count: number,
  period: number,
  onUnknownMark: () => void,
): boolean {
  const { fixedBytes } = attribute;
  const start = at >> 2;
  const end = start + (size >> 2) | 0;
  let word = start + (fixedBytes >> 2) | 0;
  if (((at & 3) | (size & 7)) !== 0) return false;
  if (attribute.hasStacks) {
    if ((word = word + 2 | 0) > end || words[word - 2] !== end - word >> 1 || words[word - 1] !== 0) {
      return false;
    }
  } else if (word !== end) return false;
  const thread = start + (attribute.tidAt >> 2);
  if (!counter.begin(attribute.index, words[thread], words[thread + 1], count, period)) return false;
  const sampleMode = words[start + 1] & MODE_MASK;
  const ip = start + (attribute.ipAt >> 2);
  counter.addSampled(words[ip + 1], words[ip], sampleMode);
  for (let flag = sampleMode, repeatsAddress = true; word < end; word = word + 2 | 0) {
    const high = words[word + 1];
    const low = words[word];
    if (isMark(high, low)) {
      if ((flag = flagsAfter(low, flag)) >= 0) continue;
      if (mayBeNewMark(low)) onUnknownMark();
      break;
    }
    if (!(repeatsAddress && flag === sampleMode) && (high | low) !== 0) counter.addCaller(high, low, flag);
    repeatsAddress = false;
    flag |= IS_RETURN;
    word = counter.addKnownCallers(words, word + 2 | 0, end, flag) - 2 | 0;
  }
  return true;
}
