import { concatBytes } from "../../../bytes/source.ts";
import { encodeText } from "../../../bytes/text.ts";
import type { KeptFiles } from "../../stream/events.ts";
import { FEATURE } from "../metadata.ts";
import { ATTRIBUTE_BYTES, encodeAttribute, type PerfAttribute } from "./attributes.ts";
import { keptFilesSection } from "./kept_files.ts";
import { paddedText, u32s, u64s } from "./records.ts";

const HEADER_BYTES = 104;
/** An attribute, then the place of its ids. With one event, no record needs an id. */
const ENTRY_BYTES = ATTRIBUTE_BYTES + 16;
const DATA_OFFSET = HEADER_BYTES + ENTRY_BYTES;
const FEATURE_CPU_COUNTS = 7;
const CLOCK_DATA_VERSION = 1;
const CLOCK_MONOTONIC = 1;

/** What a recording says of itself, after its records. */
export interface PerfFileFacts {
  readonly buildIdRecords: readonly Uint8Array[];
  readonly hostname: string;
  readonly release: string;
  readonly arch: string;
  readonly cpus: { readonly possible: number; readonly online: number };
  readonly commandLine: readonly string[];
  readonly eventName: string;
  readonly sampleTimes: readonly [first: bigint, last: bigint];
  /** One moment in nanoseconds, by the wall clock and by the samples' clock. */
  readonly clocks: readonly [wall: bigint, own: bigint];
  readonly kept: KeptFiles;
  /** Feature sections that are already encoded, each with its bit. */
  readonly otherFeatures?: readonly [number, Uint8Array][];
}

/** Writes a perf.data of one event. Until `finish`, it reads like a file whose recorder was killed. */
export class PerfFileWriter {
  #size = DATA_OFFSET;

  constructor(
    readonly output: { write(bytes: Uint8Array, offset: number): void },
    readonly attribute: PerfAttribute,
  ) {
    this.#writeHeader(0, 0n);
  }

  get size(): number {
    return this.#size;
  }

  /** Returns the offset at which the bytes went. */
  append(records: Uint8Array): number {
    const offset = this.#size;
    if (records.length > 0) this.output.write(records, offset);
    this.#size += records.length;
    return offset;
  }

  finish(facts: PerfFileFacts): void {
    const dataBytes = this.#size - DATA_OFFSET;
    const features = featuresOf(facts, this.attribute).sort(([a], [b]) => a - b);
    let offset = this.#size + 16 * features.length;
    const table = features.map(([, bytes]) => u64s((offset += bytes.length) - bytes.length, bytes.length));
    this.append(concatBytes([...table, ...features.map(([, bytes]) => bytes)]));
    this.#writeHeader(dataBytes, features.reduce((bitmap, [bit]) => bitmap | 1n << BigInt(bit), 0n));
  }

  #writeHeader(dataBytes: number, featureBits: bigint): void {
    const sections = u64s(HEADER_BYTES, ENTRY_BYTES, DATA_OFFSET, dataBytes, 0, 0);
    const header = [
      encodeText("PERFILE2"),
      u64s(HEADER_BYTES, ENTRY_BYTES),
      sections,
      u64s(...[0n, 64n, 128n, 192n].map((shift) => featureBits >> shift)),
    ];
    this.output.write(concatBytes([...header, encodeAttribute(this.attribute), u64s(HEADER_BYTES, 0)]), 0);
  }
}

function string(text: string): Uint8Array {
  const bytes = paddedText(text, 64);
  return concatBytes([u32s(bytes.length), bytes]);
}

function featuresOf(facts: PerfFileFacts, attribute: PerfAttribute): [number, Uint8Array][] {
  // perf matches a name to its event by id, but by position if there is only one.
  const event = [
    u32s(1, ATTRIBUTE_BYTES),
    encodeAttribute(attribute),
    u32s(1),
    string(facts.eventName),
    u64s(0),
  ];
  return [
    [FEATURE.buildId, concatBytes(facts.buildIdRecords)],
    [FEATURE.hostname, string(facts.hostname)],
    [FEATURE.release, string(facts.release)],
    [FEATURE.arch, string(facts.arch)],
    [FEATURE_CPU_COUNTS, u32s(facts.cpus.possible, facts.cpus.online)],
    [FEATURE.commandLine, concatBytes([u32s(facts.commandLine.length), ...facts.commandLine.map(string)])],
    [FEATURE.eventNames, concatBytes(event)],
    [FEATURE.sampleTime, u64s(...facts.sampleTimes)],
    [FEATURE.clock, concatBytes([u32s(CLOCK_DATA_VERSION, CLOCK_MONOTONIC), u64s(...facts.clocks)])],
    [FEATURE.keptFiles, keptFilesSection(facts.kept)],
    ...facts.otherFeatures ?? [],
  ];
}
