import { MODE, MODE_MASK, RawSample } from "../stream/events.ts";
import { amountAt } from "../stream/input.ts";
import { type Attribute, BRANCH, READ, SAMPLE } from "./attributes.ts";
import { cookieAfter, mayBeNewMark, readChain } from "./call_chain.ts";

/** Fills one RawSample from PERF_RECORD_SAMPLE records. This is the hot path: no cursor, no bigint. */
export class SampleDecoder {
  readonly sample = new RawSample();
  /** The counter values that the sample carries: where the first is, and how many there are. */
  valuesAt = 0;
  valueCount = 0;
  /** Bytes from one value to the next, and to its id. */
  valueBytes = 0;
  valueIdAt = 0;

  /** Where the cookie of the sample's deferred user frames is, or 0. */
  cookieAt = 0;

  constructor(readonly littleEndian: boolean, readonly onUnknownMark: () => void) {}

  /** Completes the sample with its deferred user frames. */
  addUserChain(chain: DataView): void {
    const { sample } = this;
    const repeatsAddress = sample.depth === 1 && sample.flags[0] === MODE.user;
    readChain(sample, chain, 0, chain.byteLength, MODE.user, this.littleEndian, repeatsAddress);
  }

  /** False if the record is too short for what it claims to hold. */
  decode(attribute: Attribute, view: DataView, start: number, end: number): boolean {
    const { sample, littleEndian } = this;
    const { sampleType, tidAt, cpuAt, timeAt, periodAt, ipAt } = attribute;
    let at = start + attribute.fixedBytes;
    if (at > end) return false;
    sample.counter = attribute.index;
    sample.pid = tidAt ? view.getInt32(start + tidAt, littleEndian) : -1;
    sample.tid = tidAt ? view.getInt32(start + tidAt + 4, littleEndian) : -1;
    sample.cpu = cpuAt ? view.getInt32(start + cpuAt, littleEndian) : -1;
    sample.time = timeAt ? amountAt(view, start + timeAt, littleEndian) / 1e9 : NaN;
    sample.period = periodAt ? amountAt(view, start + periodAt, littleEndian) : attribute.fixedPeriod;
    sample.count = 1;
    sample.depth = 0;
    sample.registerAbi = sample.rawBytes = 0;
    sample.view = view;
    sample.dataAddressAt = attribute.addressAt && start + attribute.addressAt;
    this.valueCount = this.cookieAt = 0;
    const mode = view.getUint16(start + 4, littleEndian) & MODE_MASK;
    if (ipAt) this.#push(view, start + ipAt, mode);
    if (sampleType & SAMPLE.read) at = this.#findValues(attribute.readFormat, view, at, end);
    if (sampleType & SAMPLE.callChain) {
      const chainEnd = at + 8 + 8 * this.#count(view, at, end);
      if (chainEnd > end) return false;
      const stop = readChain(sample, view, at + 8, chainEnd, mode, littleEndian);
      if (stop < chainEnd && !(this.cookieAt = cookieAfter(view, stop, chainEnd, littleEndian))) {
        if (mayBeNewMark(view.getInt32(stop + (littleEndian ? 0 : 4), littleEndian))) this.onUnknownMark();
      }
      at = chainEnd;
    }
    if (sampleType & (SAMPLE.raw | SAMPLE.branchStack | SAMPLE.userRegisters)) {
      at = this.#readRest(attribute, view, at, end);
    }
    if (sample.depth === 0) sample.push(0, 0, mode);
    return at <= end;
  }

  /**
   * Reads a u64 count. Past the record's end it returns a count too large for any record, so that the next
   * bounds check fails.
   */
  #count(view: DataView, at: number, end: number): number {
    return at + 8 <= end ? amountAt(view, at, this.littleEndian) : 1 << 16;
  }

  #push(view: DataView, at: number, flags: number): void {
    const first = view.getUint32(at, this.littleEndian);
    const second = view.getUint32(at + 4, this.littleEndian);
    if (this.littleEndian) this.sample.push(second, first, flags);
    else this.sample.push(first, second, flags);
  }

  #findValues(format: number, view: DataView, at: number, end: number): number {
    const bytes = (bit: number) => format & bit ? 8 : 0;
    const times = bytes(READ.timeEnabled) + bytes(READ.timeRunning);
    const isGroup = format & READ.group;
    const count = isGroup ? this.#count(view, at, end) : 1;
    this.valuesAt = isGroup ? at + 8 + times : at;
    this.valueIdAt = isGroup ? 8 : 8 + times;
    this.valueBytes = this.valueIdAt + bytes(READ.id) + bytes(READ.lost);
    if (format & READ.id) this.valueCount = count;
    return this.valuesAt + count * this.valueBytes;
  }

  #readRest(attribute: Attribute, view: DataView, at: number, end: number): number {
    const { sample } = this;
    const { sampleType, branchType } = attribute;
    if (sampleType & SAMPLE.raw) {
      sample.rawBytes = at + 4 <= end ? view.getUint32(at, this.littleEndian) : 0;
      sample.rawAt = at + 4;
      at += 4 + sample.rawBytes;
    }
    if (sampleType & SAMPLE.branchStack) {
      const count = this.#count(view, at, end);
      const first = at + (branchType & BRANCH.hardwareIndex ? 16 : 8);
      at = first + count * (branchType & BRANCH.counters ? 32 : 24);
      if (at <= end && branchType & BRANCH.callStack) this.#readBranchCalls(view, first, count);
    }
    if (!(sampleType & SAMPLE.userRegisters)) return at;
    const abi = this.#count(view, at, end);
    sample.registersAt = at + 8;
    at += abi ? 8 + 8 * attribute.registerCount : 8;
    if (!(sampleType & SAMPLE.userStack)) return at;
    const room = this.#count(view, at, end);
    sample.stackAt = at + 8;
    at += room ? 16 + room : 8;
    if (at > end || room === 0) return at;
    sample.registerMask = attribute.userRegisters;
    sample.registerAbi = abi & 3;
    sample.stackBytes = Math.min(room, this.#count(view, at - 8, end));
    return at;
  }

  /**
   * With `--call-graph lbr`, the CPU's own list of the calls in progress replaces the user part of the chain.
   */
  #readBranchCalls(view: DataView, first: number, count: number): void {
    const { sample } = this;
    if (count === 0) return;
    const user = sample.flags.subarray(0, sample.depth).indexOf(MODE.user);
    if (user >= 0) sample.depth = user + 1;
    else this.#push(view, first + 8, MODE.user);
    for (let index = 0; index < count; index++) this.#push(view, first + 24 * index, MODE.user);
  }
}
