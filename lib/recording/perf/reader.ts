import { Cursor } from "../../bytes/cursor.ts";
import { addWarning, tolerate } from "../../bytes/error.ts";
import type { ChainCounter, EventReader, RecordedEvent, SwitchEvent } from "../stream/events.ts";
import { amountAt } from "../stream/input.ts";
import { type Framing, TimeKeys, TimeOrder } from "../stream/time_order.ts";
import type { Attribute } from "./attributes.ts";
import { countChain } from "./call_chain.ts";
import { type DeferredChain, DeferredChains } from "./deferred_chains.ts";
import type { PerfMetadata } from "./metadata.ts";
import { Repeats } from "./repeats.ts";
import { SampleDecoder } from "./sample.ts";
import { type PerfPart, PerfScanner } from "./scanner.ts";
import { readSideRecord, RECORD, SWITCH_OUT, SWITCH_PREEMPTED } from "./side_records.ts";

/** One pass over the files of a perf recording. */
export class PerfReader implements EventReader, Framing {
  mayMergeSamples = false;
  chainCounter: ChainCounter | undefined;
  /** Makes `next` return context switches too. It reuses one object for them, since there may be millions. */
  withSwitches = false;
  readonly #switch: SwitchEvent = {
    kind: "switch",
    pid: 0,
    tid: 0,
    time: 0,
    isOut: false,
    isPreempted: false,
  };
  readonly #order: TimeOrder;
  readonly #scanners: PerfScanner[];
  readonly #littleEndian: boolean;
  readonly #decoder: SampleDecoder;
  readonly #keys = new TimeKeys();
  /** The last value that was read of each counter: by thread (or 0), then by event id. */
  readonly #lastValues = new Map<number, Map<number, bigint>>();
  readonly #warnOfUnknownMark = (): void =>
    addWarning(
      this.metadata.facts.warnings,
      "some call chains have an unknown marker, so the frames after it are left out",
    );
  #deferred: DeferredChains | undefined;
  #repeats: Repeats | undefined;
  #isGivingRepeats = false;
  #held: RecordedEvent | undefined;

  constructor(readonly metadata: PerfMetadata, readonly parts: PerfPart[], readonly withSamples: boolean) {
    this.#littleEndian = metadata.byteOrder === "little";
    this.#decoder = new SampleDecoder(this.#littleEndian, this.#warnOfUnknownMark);
    this.#order = new TimeOrder(this, metadata.facts.warnings);
    this.#scanners = parts.map((part) => new PerfScanner(this.#order, metadata, part));
    for (const scanner of this.#scanners) this.#order.readFrom(scanner);
  }

  get progress(): number {
    const scanned = this.#scanners.reduce((sum, { offset }) => sum + offset, 0);
    return Math.min(scanned, this.#order.bytesPassed) / this.#totalBytes();
  }

  /** NaN for a pipe. */
  #totalBytes(): number {
    return this.parts.reduce((sum, { input }) => sum + (input.size ?? NaN), 0);
  }

  sizeOf(view: DataView, at: number): number {
    return view.getUint16(at + 6, this.#littleEndian);
  }

  timeOf(view: DataView, at: number, size: number): number {
    const isSample = view.getUint32(at, this.#littleEndian) === RECORD.sample;
    const attribute = this.#attributeOf(view, at, size, isSample);
    // If mappings have no times, samples must not be moved past them.
    if (attribute === undefined || attribute.timeFromEnd === 0) return -Infinity;
    const timeAt = isSample ? attribute.timeAt : size - attribute.timeFromEnd;
    return timeAt >= 8 && timeAt + 8 <= size
      ? this.#keys.at(view, at + timeAt, this.#littleEndian)
      : -Infinity;
  }

  next(): RecordedEvent | undefined {
    const decoder = this.#decoder;
    for (;;) {
      if (decoder.valueCount > 0 && this.#nextValue()) return decoder.sample;
      if (this.#isGivingRepeats) {
        if (this.#nextRepeat(this.#repeats!)) return decoder.sample;
        this.#isGivingRepeats = false;
        const event = this.#held;
        this.#held = undefined;
        if (event) return event;
      }
      const stop = this.#passSamples();
      const { block: { view }, at, size } = this.#order;
      if (typeof stop === "object") {
        if (!this.#decode(stop, view, at, at + size)) this.#skipSample("are damaged");
        else if (decoder.valueCount === 0) return decoder.sample;
        continue;
      }
      const event = stop === "other" ? this.#sideEvent() : undefined;
      if (stop === "other" && !event) continue;
      if (!this.#repeats || this.#repeats.isEmpty) return event;
      // The merged samples were taken before this event, so they are returned first, while the mappings are
      // still those that they ran with.
      this.#held = event;
      this.#isGivingRepeats = true;
    }
  }

  /**
   * Skips the samples that can be merged or counted in place. Returns the attribute of the next sample that
   * must be decoded, or else why it stopped: another kind of record, a full table of merged samples, or the
   * end.
   */
  #passSamples(): Attribute | "other" | "full" | "end" {
    const order = this.#order;
    const repeats = this.mayMergeSamples
      ? this.#repeats ??= new Repeats(this.#littleEndian, this.#totalBytes() || Infinity)
      : undefined;
    while (order.next()) {
      const { block, at, size } = order;
      if (block.view.getUint32(at, this.#littleEndian) !== RECORD.sample) return "other";
      if (!this.withSamples) continue;
      const attribute = this.#attributeOf(block.view, at, size, true);
      if (attribute === undefined) this.#skipSample("belong to no event");
      else if (repeats === undefined || !attribute.isPlain || size < attribute.fixedBytes) return attribute;
      else {
        const { periodAt, fixedPeriod } = attribute;
        const period = periodAt ? amountAt(block.view, at + periodAt, this.#littleEndian) : fixedPeriod;
        if (repeats.add(attribute, block.words, at, size, period)) {
          if (repeats.isFull) return "full";
        } else if (!this.#count(attribute, block.words, at, size, 1, period)) return attribute;
      }
    }
    return "end";
  }

  #decode(attribute: Attribute, view: DataView, start: number, end: number): boolean {
    const decoder = this.#decoder;
    if (!decoder.decode(attribute, view, start, end)) return false;
    if (decoder.cookieAt === 0) return true;
    if (!this.#deferred) {
      const ahead = new PerfReader(this.metadata, this.parts, false);
      this.#deferred = new DeferredChains(() => ahead.#nextDeferredChain());
    }
    const { tid, time } = decoder.sample;
    const chain = this.#deferred.find(tid, view.getBigUint64(decoder.cookieAt, this.#littleEndian), time);
    if (chain) decoder.addUserChain(chain);
    else if (this.#deferred.isFull) {
      addWarning(
        this.metadata.facts.warnings,
        "some deferred call chains come later than the reorderBytes limit allows, so user frames are missing",
      );
    }
    return true;
  }

  /**
   * Reads on to the next deferred chain or exit. Only the reader that runs ahead of the samples calls this.
   */
  #nextDeferredChain(): DeferredChain | undefined {
    const littleEndian = this.#littleEndian;
    while (this.#passSamples() !== "end") {
      const { block: { view, bytes }, at, size } = this.#order;
      const type = view.getUint32(at, littleEndian);
      if (size < 24 || (type !== RECORD.exit && type !== RECORD.deferredChain)) continue;
      const time = this.#sideTime();
      if (type === RECORD.exit) {
        return { tid: view.getInt32(at + 16, littleEndian), time, addresses: new Uint8Array() };
      }
      const tidFromEnd = this.#attributeOf(view, at, size, false)?.tidFromEnd ?? 0;
      const end = at + 24 + 8 * amountAt(view, at + 16, littleEndian);
      if (tidFromEnd === 0 || end > at + size - tidFromEnd) continue;
      return {
        tid: view.getInt32(at + size - tidFromEnd, littleEndian),
        time,
        cookie: view.getBigUint64(at + 8, littleEndian),
        addresses: bytes.slice(at + 24, end),
      };
    }
  }

  #count(
    attribute: Attribute,
    words: Int32Array,
    at: number,
    size: number,
    count: number,
    period: number,
  ): boolean {
    return this.chainCounter !== undefined && this.#littleEndian &&
      countChain(this.chainCounter, attribute, words, at, size, count, period, this.#warnOfUnknownMark);
  }

  #nextRepeat(repeats: Repeats): boolean {
    const decoder = this.#decoder;
    while (repeats.next()) {
      const { view, words, at, size, count, period } = repeats;
      const attribute = this.metadata.attributes[repeats.counter];
      if (this.#count(attribute, words, at, size, count, period)) continue;
      if (this.#decode(attribute, view, at, at + size)) {
        decoder.sample.count = count;
        decoder.sample.period = period;
        return true;
      }
      this.#skipSample("are damaged");
    }
    return false;
  }

  #skipSample(cause: string): void {
    this.#decoder.valueCount = 0;
    addWarning(
      this.metadata.facts.warnings,
      `${this.parts[0].input.name}: some samples ${cause}, and are left out`,
    );
  }

  /** perf requires every event of a recording to keep its id in the same place. */
  #attributeOf(view: DataView, at: number, size: number, isSample: boolean): Attribute | undefined {
    const { attributes, attributesById } = this.metadata;
    if (attributes.length <= 1) return attributes[0];
    const first = attributes[0];
    const idAt = isSample ? first.idAt : size - first.idFromEnd;
    if (idAt < 8 || idAt + 8 > size) return first;
    const id = amountAt(view, at + idAt, this.#littleEndian);
    return attributesById.get(id) ?? (isSample && id !== 0 ? undefined : first);
  }

  /**
   * A sample of a group carries the value of each of the group's counters. It yields one sample for each
   * counter whose value has changed, and this moves to the next of those.
   */
  #nextValue(): boolean {
    const decoder = this.#decoder;
    const { view } = this.#order.block;
    while (decoder.valueCount > 0) {
      const value = view.getBigUint64(decoder.valuesAt, this.#littleEndian);
      const id = amountAt(view, decoder.valuesAt + decoder.valueIdAt, this.#littleEndian);
      decoder.valuesAt += decoder.valueBytes;
      decoder.valueCount--;
      const attribute = this.metadata.attributesById.get(id);
      if (attribute === undefined) continue;
      const lastValues = this.#lastValues.getOrInsertComputed(
        attribute.countsByThread ? decoder.sample.tid : 0,
        () => new Map(),
      );
      const period = value - (lastValues.get(id) ?? 0n);
      lastValues.set(id, value);
      if (period === 0n) continue;
      decoder.sample.counter = attribute.index;
      decoder.sample.period = Number(period < 0n ? value : period);
      return true;
    }
    return false;
  }

  /** The time in seconds of the current record, which is not a sample, or 0 if the record has no time. */
  #sideTime(): number {
    const { block, at, size } = this.#order;
    const fromEnd = this.#attributeOf(block.view, at, size, false)?.timeFromEnd;
    return fromEnd && fromEnd < size
      ? amountAt(block.view, at + size - fromEnd, this.#littleEndian) / 1e9
      : 0;
  }

  #switchEvent(): SwitchEvent | undefined {
    const { block: { view }, at, size } = this.#order;
    const tidFromEnd = this.#attributeOf(view, at, size, false)?.tidFromEnd;
    if (!this.withSwitches || !tidFromEnd || tidFromEnd + 12 > size) return undefined;
    const event = this.#switch;
    const misc = view.getUint16(at + 4, this.#littleEndian);
    event.pid = view.getInt32(at + size - tidFromEnd - 4, this.#littleEndian);
    event.tid = view.getInt32(at + size - tidFromEnd, this.#littleEndian);
    event.time = this.#sideTime();
    event.isOut = (misc & SWITCH_OUT) !== 0;
    event.isPreempted = (misc & SWITCH_PREEMPTED) !== 0;
    return event;
  }

  #sideEvent(): RecordedEvent | undefined {
    const { block, at, size } = this.#order;
    const type = block.view.getUint32(at, this.#littleEndian);
    if (type === RECORD.deferredChain) return undefined;
    if (type === RECORD.switch || type === RECORD.cpuSwitch) return this.#switchEvent();
    if (type > RECORD.deferredChain) this.metadata.warnOfUnknownRecord(type);
    const place = { path: (block.input ?? this.parts[0].input).name, offset: block.offset + at };
    const cursor = new Cursor(block.bytes.subarray(at, at + size), this.metadata.byteOrder, place);
    const event = tolerate(this.metadata.facts.warnings, () => readSideRecord(cursor, this.#sideTime()));
    // A new thread's counters start at zero, also if an earlier thread had its id.
    if (event?.kind === "fork") this.#lastValues.delete(event.tid);
    return event;
  }
}
