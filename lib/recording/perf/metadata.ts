import { type ByteOrder, Cursor } from "../../bytes/cursor.ts";
import { addWarning } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { bytesToHex } from "../../bytes/text.ts";
import { MODE_MASK, RecordingFacts } from "../stream/events.ts";
import { type Attribute, readAttribute, SAMPLE } from "./attributes.ts";
import { readKeptFiles } from "./kept_files.ts";
import { readTracingData, type TraceFormat } from "./tracepoints.ts";

export const FEATURE = {
  tracingData: 1,
  buildId: 2,
  hostname: 3,
  release: 4,
  arch: 6,
  commandLine: 11,
  eventNames: 12,
  sampleTime: 21,
  directory: 24,
  bpfPrograms: 25,
  bpfBtf: 26,
  clock: 29,
  /** objscope's own section. perf numbers its features upwards, and has used about 35 of the 256. */
  keptFiles: 250,
} as const;

/** The records that perf itself makes. The kernel's are all below `attribute`. */
export const USER_RECORD = {
  attribute: 64,
  eventType: 65,
  tracingData: 66,
  buildId: 67,
  finishedRound: 68,
  auxTrace: 71,
  eventUpdate: 78,
  timeConversion: 79,
  feature: 80,
  compressed: 81,
  compressed2: 83,
  /** The newest type, as of perf 7.2. */
  scheduleDomain: 86,
} as const;

const BUILD_ID_HAS_SIZE = 1 << 15;
const UPDATE_NAME = 2;
const TRACEPOINT_TYPE = 2;

/** The facts in a file's header and feature sections. A pipe has the same facts as records instead. */
export class PerfMetadata {
  readonly facts = new RecordingFacts();
  readonly attributes: Attribute[] = [];
  readonly attributesById = new Map<number, Attribute>();
  isDirectory = false;

  constructor(readonly byteOrder: ByteOrder) {}

  addAttribute(struct: Cursor, ids: Cursor): void {
    const attribute = readAttribute(struct, this.attributes.length);
    this.attributes.push(attribute);
    this.facts.counters.push(attribute);
    this.facts.hasMonotonicClock ||= attribute.usesMonotonicClock;
    while (ids.remaining >= 8) this.attributesById.set(ids.amount(8), attribute);
  }

  readFeature(bit: number, cursor: Cursor): void {
    const { facts } = this;
    const string = () => cursor.paddedString(cursor.u32());
    if (cursor.remaining === 0) return;
    switch (bit) {
      case FEATURE.tracingData:
        this.#describeTracepoints(readTracingData(cursor));
        break;
      case FEATURE.buildId:
        while (cursor.remaining > 0) this.#readBuildId(cursor);
        break;
      case FEATURE.hostname:
        facts.hostname = string() || null;
        break;
      case FEATURE.release:
        facts.release = string() || null;
        break;
      case FEATURE.arch:
        facts.arch = string() || null;
        break;
      case FEATURE.commandLine:
        facts.commandLine = [];
        for (let count = cursor.u32(); count > 0; count--) facts.commandLine.push(string());
        break;
      case FEATURE.eventNames:
        this.#readEventNames(cursor);
        break;
      case FEATURE.sampleTime:
        facts.firstSampleTime = cursor.amount(8) / 1e9 || null;
        facts.lastSampleTime = cursor.amount(8) / 1e9 || null;
        break;
      case FEATURE.directory:
        this.isDirectory = true;
        break;
      case FEATURE.bpfPrograms:
        facts.bpfPrograms.readPrograms(cursor);
        break;
      case FEATURE.bpfBtf:
        facts.bpfPrograms.readBtf(cursor);
        break;
      case FEATURE.keptFiles:
        facts.kept = readKeptFiles(cursor);
        break;
      case FEATURE.clock:
        cursor.skip(8);
        facts.wallClockOffset = Number(cursor.u64() - cursor.u64()) / 1e9;
    }
  }

  /** A newer kernel or perf may put frames, or whole samples, in records of a new type. */
  warnOfUnknownRecord(type: number): void {
    addWarning(
      this.facts.warnings,
      `records of the unknown type ${type} are skipped, so samples or frames may be missing`,
    );
  }

  /** `cursor` holds one whole record that perf itself made. */
  readRecord(type: number, cursor: Cursor): void {
    if (type > USER_RECORD.scheduleDomain) return this.warnOfUnknownRecord(type);
    if (type === USER_RECORD.buildId) return this.#readBuildId(cursor);
    cursor.skip(8);
    switch (type) {
      case USER_RECORD.attribute: {
        const size = cursor.seek(12).u32() || 64;
        return this.addAttribute(cursor.seek(8).sub(size, "event attribute"), cursor);
      }
      case USER_RECORD.eventType: {
        const config = cursor.u64();
        const named = this.attributes.find((each) => each.config === config && each.type === TRACEPOINT_TYPE);
        if (named) named.name = cursor.paddedString(cursor.remaining) || named.name;
        return;
      }
      case USER_RECORD.eventUpdate: {
        const isName = cursor.amount(8) === UPDATE_NAME;
        const named = this.attributesById.get(cursor.amount(8));
        if (isName && named) named.name = cursor.paddedString(cursor.remaining) || named.name;
        return;
      }
      case USER_RECORD.timeConversion: {
        const [shift, multiplier, zero] = [cursor.u64() & 63n, cursor.u64(), cursor.u64()];
        this.facts.timeOfCycles = (cycles) =>
          Number(BigInt.asUintN(64, zero + (cycles * multiplier >> shift))) / 1e9;
        return;
      }
      case USER_RECORD.feature:
        return this.readFeature(cursor.amount(8), cursor.sub(cursor.remaining));
    }
  }

  #describeTracepoints(formats: ReadonlyMap<number, TraceFormat>): void {
    for (const attribute of this.attributes) {
      const format = attribute.type === TRACEPOINT_TYPE && formats.get(Number(attribute.config));
      if (!format) continue;
      attribute.tracepoint = format.name;
      if (attribute.sampleType & SAMPLE.raw) attribute.fields = format.fields;
      if (attribute.name.startsWith("tracepoint:")) attribute.name = format.name;
    }
  }

  #readBuildId(cursor: Cursor): void {
    cursor.skip(4);
    const misc = cursor.u16();
    const record = cursor.sub(cursor.u16() - 8, "build-id record");
    record.skip(4);
    const bytes = record.bytes(24);
    const id = bytesToHex(bytes.subarray(0, misc & BUILD_ID_HAS_SIZE ? Math.min(bytes[20], 20) : 20));
    const path = record.paddedString(record.remaining);
    const known = this.facts.buildIds.get(path) ?? [];
    if (/^0*$/.test(id) || known.length > LIMITS.recordedBuildIds || known.some((each) => each.id === id)) {
      return;
    }
    this.facts.buildIds.set(path, [...known, { id, mode: misc & MODE_MASK }]);
  }

  #readEventNames(cursor: Cursor): void {
    const count = cursor.u32();
    const attributeBytes = cursor.u32();
    for (let index = 0; index < count; index++) {
      cursor.skip(attributeBytes, "event description");
      const idCount = cursor.u32();
      const name = cursor.paddedString(cursor.u32());
      const ids = cursor.sub(8 * idCount, "event ids");
      const named = (idCount > 0 && this.attributesById.get(ids.amount(8))) || this.attributes[index];
      if (named && name) named.name = name;
    }
  }
}
