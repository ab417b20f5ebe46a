import * as pprof from "pprof-format";
import { zlib } from "../bytes/decompress.ts";
import { TupleTable } from "../bytes/tuple_table.ts";
import { ByteWriter } from "../bytes/writer.ts";
import type { ProfileFrame, ProfileStack } from "../profile/stack.ts";
import { frameLabel } from "./stack_paths.ts";

const BATCH = 1000;

/** The tables that samples refer to by id, as profile.proto has them. Ids start at 1. */
class Tables {
  readonly strings = new pprof.StringTable();
  readonly mappings = new Map<string, pprof.Mapping>();
  readonly functions = new Map<string, pprof.Function>();
  readonly locations: pprof.Location[] = [];
  readonly labels: pprof.LabelInput[][] = [];
  readonly #labelIds = new Map<string, number>();
  /** By the innermost frame, which stands for the whole group of frames at one address. */
  readonly #locationIds = new Map<ProfileFrame, number>();

  /** An index into `labels`. */
  labelsOf({ pid, tid, process, thread }: ProfileStack): number {
    const text = (value: string) => this.strings.dedup(value);
    return this.#labelIds.getOrInsertComputed(
      `${pid} ${tid} ${text(process)} ${thread}`,
      () =>
        this.labels.push([
          { key: text("process"), str: text(process) },
          { key: text("thread"), str: text(thread) },
          ...Object.entries({ pid, tid }).flatMap(([key, num]) =>
            num === null ? [] : { key: text(key), num }
          ),
        ]) - 1,
    );
  }

  locationIds(frames: readonly ProfileFrame[]): number[] {
    const ids = [];
    for (let first = 0, last = 0; first < frames.length; first = ++last) {
      while (frames[last].isInlined && last + 1 < frames.length) last++;
      ids.push(this.#locationIds.get(frames[first]) ?? this.#addLocation(frames.slice(first, last + 1)));
    }
    return ids;
  }

  #addLocation(frames: ProfileFrame[]): number {
    const id = this.locations.length + 1;
    const line = frames.map((frame) => ({ functionId: this.#functionOf(frame).id, line: frame.line ?? 0 }));
    const mapping = this.#mappingOf(frames[0]);
    if (frames[0].line !== null) mapping.hasFilenames = mapping.hasLineNumbers = true;
    if (frames.length > 1) mapping.hasInlineFrames = true;
    this.locations.push(
      new pprof.Location({ id, mappingId: mapping.id, address: frames[0].address ?? 0, line }),
    );
    this.#locationIds.set(frames[0], id);
    return id;
  }

  #functionOf(frame: ProfileFrame): pprof.Function {
    const name = this.strings.dedup(frameLabel(frame));
    const filename = this.strings.dedup(frame.file ?? "");
    // With no system name, readers leave the name as it is rather than simplify it.
    return this.functions.getOrInsertComputed(
      `${name} ${filename}`,
      () => new pprof.Function({ id: this.functions.size + 1, name, filename }),
    );
  }

  /** Addresses are link addresses, so each binary is mapped where it was linked. */
  #mappingOf(frame: ProfileFrame): pprof.Mapping {
    const filename = this.strings.dedup(frame.dso);
    const buildId = this.strings.dedup(frame.buildId ?? "");
    return this.mappings.getOrInsertComputed(`${filename} ${buildId}`, () =>
      new pprof.Mapping({
        id: this.mappings.size + 1,
        memoryLimit: 2n ** 64n - 1n,
        filename,
        buildId,
        hasFunctions: true,
      }));
  }
}

/**
 * Stacks as a gzipped pprof profile, for `go tool pprof`, Parca or Pyroscope. The first value of a sample is
 * its count; then each event has one for its period.
 *
 * @example
 * Deno.writeFileSync("cpu.pb.gz", toPprof(openProfile("perf.data").stacks({ lines: true })))
 */
export function toPprof(stacks: Iterable<ProfileStack>): Uint8Array {
  const tables = new Tables();
  const text = (value: string) => tables.strings.dedup(value);
  const sampleType = [{ type: text("samples"), unit: text("count") }];
  const columns = new Map<string, number>();
  // Each sample as its event's column, its labels and its locations. As objects they would take ten times more.
  const entries = new TupleTable();
  const counts: number[] = [];
  const periods: number[] = [];
  for (const stack of stacks) {
    const { event, unit } = stack;
    const column = columns.getOrInsertComputed(
      event,
      () => sampleType.push({ type: text(event), unit: text(unit) }) - 1,
    );
    const entry = new Int32Array([column, tables.labelsOf(stack), ...tables.locationIds(stack.frames)]);
    const id = entries.intern(entry, entry.length);
    counts[id] = (counts[id] ?? 0) + stack.samples;
    periods[id] = (periods[id] ?? 0) + stack.period;
  }
  const sampleOf = (id: number) => {
    const [column, labels, ...locationId] = entries.at(id);
    const value = sampleType.map((_, index) => index === 0 ? counts[id] : index === column ? periods[id] : 0);
    return { locationId, value, label: tables.labels[labels] };
  };
  const periodType = sampleType[1] ?? sampleType[0];
  const output = new ByteWriter();
  output.bytes(new pprof.Profile({
    sampleType,
    periodType,
    defaultSampleType: periodType.type,
    stringTable: tables.strings,
    mapping: [...tables.mappings.values()],
    location: tables.locations,
    function: [...tables.functions.values()],
  }).encode());
  // Protocol buffers that follow one another read as one, with their lists joined.
  for (let first = 0; first < entries.size; first += BATCH) {
    const sample = Array.from(
      { length: Math.min(BATCH, entries.size - first) },
      (_, index) => sampleOf(first + index),
    );
    output.bytes(
      new pprof.Profile({ sample, stringTable: new pprof.StringTable(pprof.emptyTableToken) }).encode(),
    );
  }
  return new Uint8Array(zlib().gzipSync(output.written()));
}
