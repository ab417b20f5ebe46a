import { Cursor } from "../../bytes/cursor.ts";
import { addWarning, ObjscopeError, tolerate } from "../../bytes/error.ts";
import { BlockReader } from "../stream/block_reader.ts";
import { type EventReader, IS_RETURN, MODE, RawSample, type RecordedEvent } from "../stream/events.ts";
import { amountAt, type RecordingInput } from "../stream/input.ts";
import { type Framing, type Scanner, TimeKeys, TimeOrder } from "../stream/time_order.ts";
import type { PmcTable } from "./counters.ts";
import { type Layout, MAGIC, TYPE, typeOf } from "./layout.ts";
import { readProcessRecord } from "./records.ts";

const USER_MODE = 1;
const MULTIPART = 2;
/** The types of part in a multipart sample that end its list of payloads: none, and the call chain. */
const LAST_PARTS = [0, 1];

/** One pass over a hwpmc log. */
export class HwpmcReader implements EventReader, Framing, Scanner {
  readonly #order: TimeOrder;
  readonly #blocks: BlockReader;
  readonly #littleEndian: boolean;
  readonly #keys = new TimeKeys();
  readonly #sample = new RawSample();
  #pending: RecordedEvent[] = [];

  constructor(
    readonly input: RecordingInput,
    readonly layout: Layout,
    readonly pmcs: PmcTable,
    readonly withSamples: boolean,
  ) {
    this.#littleEndian = layout.byteOrder === "little";
    this.#order = new TimeOrder(this, pmcs.facts.warnings);
    this.#blocks = new BlockReader(this.#order, input, 0, Infinity);
    this.#order.readFrom(this);
  }

  get progress(): number {
    return this.#order.bytesPassed / (this.input.size ?? NaN);
  }

  sizeOf(view: DataView, at: number): number {
    return view.getUint32(at, this.#littleEndian) & 0xffff;
  }

  timeOf(view: DataView, at: number): number {
    return this.layout.isOld ? this.#seconds(view, at) : this.#keys.at(view, at + 8, this.#littleEndian);
  }

  scan(): boolean {
    const blocks = this.#blocks;
    if (!blocks.fill(4) || !blocks.fill(this.sizeOf(blocks.block.view, blocks.at))) {
      return !blocks.endedCleanly() && this.#stop("cut off in the record");
    }
    const { block } = blocks;
    while (blocks.available >= 4) {
      const word = block.view.getUint32(blocks.at, this.#littleEndian);
      const size = word & 0xffff;
      if (word >>> 24 !== MAGIC || size < this.layout.headerBytes) return this.#stop("not a record");
      if (size > blocks.available) break;
      const type = typeOf(word, this.layout.isOld);
      // Other CPUs' buffers may be written after the closing record, so it does not end the scan.
      if (type === TYPE.allocate || type === TYPE.allocateNamed) {
        const body = this.#body(block.bytes, blocks.at, size, block.offset);
        tolerate(this.pmcs.facts.warnings, () => this.pmcs.allocate(type, body));
      } else if (type > TYPE.processCreate) {
        addWarning(
          this.pmcs.facts.warnings,
          `records of the unknown type ${type} are skipped, so samples or frames may be missing`,
        );
      } else if (this.withSamples || type !== TYPE.callChain) {
        this.#order.add(block, blocks.at, size);
      }
      blocks.at += size;
    }
    return true;
  }

  next(): RecordedEvent | undefined {
    const order = this.#order;
    while (this.#pending.length === 0 && order.next()) {
      const { block, at, size } = order;
      const type = typeOf(block.view.getUint32(at, this.#littleEndian), this.layout.isOld);
      if (type !== TYPE.callChain && !(type === TYPE.pcSample && this.layout.isOld)) {
        const body = this.#body(block.bytes, at, size, block.offset);
        this.#pending = tolerate(this.pmcs.facts.warnings, () =>
          readProcessRecord(type, body, this.layout)) ?? [];
      } else if (this.#readSample(type, block.view, at, at + size)) {
        return this.#sample;
      } else {
        addWarning(
          this.pmcs.facts.warnings,
          `${this.input.name}: some samples are damaged, and are left out`,
        );
      }
    }
    return this.#pending.shift();
  }

  #readSample(type: number, view: DataView, start: number, end: number): boolean {
    const sample = this.#sample;
    const littleEndian = this.#littleEndian;
    const { headerBytes, pointerBytes, isOld } = this.layout;
    const body = start + headerBytes;
    const isSingle = type === TYPE.pcSample;
    const pmcAt = body + (isSingle ? 4 + pointerBytes : isOld ? 4 : 8);
    if (pmcAt + 8 > end) return false;
    const flags = view.getUint32(pmcAt + 4, littleEndian);
    const pmc = this.pmcs.find(view.getUint32(pmcAt, littleEndian));
    sample.counter = pmc.counter;
    sample.period = pmc.period;
    sample.pid = view.getInt32(body, littleEndian);
    sample.tid = isOld ? sample.pid : view.getInt32(body + 4, littleEndian);
    sample.cpu = isSingle ? -1 : flags >>> 16;
    sample.time = this.#seconds(view, start);
    sample.depth = 0;
    let at = isSingle ? body + 4 : pmcAt + 8;
    if (isSingle) end = pmcAt;
    else if (flags & MULTIPART && at + 8 <= end) at = this.#afterPayloads(view, at);
    let mode: number = flags & USER_MODE ? MODE.user : MODE.kernel;
    for (; at + pointerBytes <= end; at += pointerBytes) {
      const isWide = pointerBytes === 8;
      const high = isWide ? view.getUint32(littleEndian ? at + 4 : at, littleEndian) : 0;
      const low = view.getUint32(isWide && !littleEndian ? at + 4 : at, littleEndian);
      // With `pmcstat -U`, a kernel chain continues with user frames, and nothing marks the change. The first
      // user address is where the thread stopped, so it is not a return address.
      const entersUser = mode === MODE.kernel && sample.depth > 0 && this.#isUserAddress(high, low);
      if (entersUser) mode = MODE.user;
      sample.push(high, low, sample.depth > 0 && !entersUser ? mode | IS_RETURN : mode);
    }
    if (sample.depth === 0) sample.push(0, 0, mode);
    return true;
  }

  /**
   * A multipart sample starts with four pairs of bytes, each a payload's type and its length in pointers.
   * Returns the offset of the call chain, which follows the payloads.
   */
  #afterPayloads(view: DataView, pairs: number): number {
    let at = pairs + 8;
    for (let pair = pairs; pair < pairs + 8 && !LAST_PARTS.includes(view.getUint8(pair)); pair += 2) {
      at += view.getUint8(pair + 1) * this.layout.pointerBytes;
    }
    return at;
  }

  /**
   * Whether an address of a kernel chain lies in the lower half of the address space, while the chain's first
   * lies in the upper. A kernel that is mapped low, as on i386, has an address space of its own.
   */
  #isUserAddress(high: number, low: number): boolean {
    const isWide = this.layout.pointerBytes === 8;
    return this.#sample.addresses[isWide ? 1 : 0] < 0 && (isWide ? high : low) < 2 ** 31 &&
      (high | low) !== 0;
  }

  #seconds(view: DataView, at: number): number {
    const littleEndian = this.#littleEndian;
    if (this.layout.isOld) {
      return view.getUint32(at + 4, littleEndian) + view.getUint32(at + 8, littleEndian) / 1e9;
    }
    return amountAt(view, at + 8, littleEndian) / (this.layout.frequency || NaN);
  }

  #body(bytes: Uint8Array, at: number, size: number, blockOffset: number): Cursor {
    const place = { path: this.input.name, offset: blockOffset + at };
    return new Cursor(bytes.subarray(at, at + size), this.layout.byteOrder, place).seek(
      this.layout.headerBytes,
    );
  }

  #stop(cause: string): false {
    const { message } = new ObjscopeError("malformed", cause, {
      path: this.input.name,
      offset: this.#blocks.offset,
    });
    addWarning(this.pmcs.facts.warnings, `${message}; the rest is not read`);
    return false;
  }
}
