import { concatBytes } from "../../../bytes/source.ts";
import { encodeText } from "../../../bytes/text.ts";
import type { KeptFiles } from "../../stream/events.ts";
import { CLOCK_MONOTONIC } from "../attributes.ts";
import { FEATURE } from "../metadata.ts";
import { ATTRIBUTE_BYTES, encodeAttribute, type PerfAttribute } from "./attributes.ts";
import { keptFilesSection } from "./kept_files.ts";
import { paddedText, u32s, u64s } from "./records.ts";

const HEADER_BYTES = 104;
/** An entry of the file's attribute table: the attribute, then the offset and size of its list of ids. */
const ENTRY_BYTES = ATTRIBUTE_BYTES + 16;
const FEATURE_CPU_COUNTS = 7;
const CLOCK_DATA_VERSION = 1;

/** One event of a file. Its records have one of its `ids`, of which there is one for each thread and CPU. */
export interface FileEvent {
  readonly name: string;
  readonly attribute: PerfAttribute;
  readonly ids: readonly bigint[];
}

/** What a recording says of itself, after its records. */
export interface PerfFileFacts {
  readonly buildIdRecords: readonly Uint8Array[];
  readonly hostname: string;
  readonly release: string;
  readonly arch: string;
  readonly cpus: { readonly possible: number; readonly online: number };
  readonly commandLine: readonly string[];
  readonly sampleTimes: readonly [first: bigint, last: bigint];
  /** One moment in nanoseconds, by the wall clock and by the samples' clock. */
  readonly clocks: readonly [wall: bigint, own: bigint];
  readonly kept: KeptFiles;
  /** Feature sections that are already encoded, each with its bit. */
  readonly otherFeatures?: readonly [number, Uint8Array][];
}

/** Writes a perf.data. Until `finish`, it reads like a file whose recorder was killed. */
export class PerfFileWriter {
  readonly #dataOffset: number;
  #size: number;

  constructor(
    readonly output: { write(bytes: Uint8Array, offset: number): void },
    readonly events: readonly FileEvent[],
  ) {
    let offset = HEADER_BYTES + ENTRY_BYTES * events.length;
    const entries = events.flatMap(({ attribute, ids }) => [
      encodeAttribute(attribute),
      u64s((offset += 8 * ids.length) - 8 * ids.length, 8 * ids.length),
    ]);
    output.write(concatBytes([...entries, ...events.map(idsOf)]), HEADER_BYTES);
    this.#size = this.#dataOffset = offset;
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
    const dataBytes = this.#size - this.#dataOffset;
    const features = featuresOf(facts, this.events).sort(([a], [b]) => a - b);
    let offset = this.#size + 16 * features.length;
    const table = features.map(([, bytes]) => u64s((offset += bytes.length) - bytes.length, bytes.length));
    this.append(concatBytes([...table, ...features.map(([, bytes]) => bytes)]));
    this.#writeHeader(dataBytes, features.reduce((bitmap, [bit]) => bitmap | 1n << BigInt(bit), 0n));
  }

  #writeHeader(dataBytes: number, featureBits: bigint): void {
    const sections = u64s(HEADER_BYTES, ENTRY_BYTES * this.events.length, this.#dataOffset, dataBytes, 0, 0);
    const header = [
      encodeText("PERFILE2"),
      u64s(HEADER_BYTES, ENTRY_BYTES),
      sections,
      u64s(...[0n, 64n, 128n, 192n].map((shift) => featureBits >> shift)),
    ];
    this.output.write(concatBytes(header), 0);
  }
}

function string(text: string): Uint8Array {
  const bytes = paddedText(text, 64);
  return concatBytes([u32s(bytes.length), bytes]);
}

function idsOf({ ids }: FileEvent): Uint8Array {
  return new Uint8Array(BigUint64Array.from(ids).buffer);
}

function featuresOf(facts: PerfFileFacts, events: readonly FileEvent[]): [number, Uint8Array][] {
  const descriptions = events.flatMap((event) => [
    encodeAttribute(event.attribute),
    u32s(event.ids.length),
    string(event.name),
    idsOf(event),
  ]);
  return [
    [FEATURE.buildId, concatBytes(facts.buildIdRecords)],
    [FEATURE.hostname, string(facts.hostname)],
    [FEATURE.release, string(facts.release)],
    [FEATURE.arch, string(facts.arch)],
    [FEATURE_CPU_COUNTS, u32s(facts.cpus.possible, facts.cpus.online)],
    [FEATURE.commandLine, concatBytes([u32s(facts.commandLine.length), ...facts.commandLine.map(string)])],
    [FEATURE.eventNames, concatBytes([u32s(events.length, ATTRIBUTE_BYTES), ...descriptions])],
    [FEATURE.sampleTime, u64s(...facts.sampleTimes)],
    [FEATURE.clock, concatBytes([u32s(CLOCK_DATA_VERSION, CLOCK_MONOTONIC), u64s(...facts.clocks)])],
    [FEATURE.keptFiles, keptFilesSection(facts.kept)],
    ...facts.otherFeatures ?? [],
  ];
}
