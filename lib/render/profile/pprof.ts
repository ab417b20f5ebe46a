import * as pprof from "pprof-format";
import { zlib } from "../../bytes/compress/decompress.ts";
import { concatBytes } from "../../bytes/source.ts";
import type { ProfileFrame, ProfileStack } from "../../profile/model/stack.ts";
import { frameLabel } from "./stack_paths.ts";

const BATCH = 1000;
const NO_PROGRAM = /^\[|\.(so|ko)(\.|$)/;

function gzipped(profile: pprof.Profile): Uint8Array {
  return new Uint8Array(zlib().gzipSync(profile.encode()));
}

function encodeSamples(sample: pprof.SampleInput[]): Uint8Array {
  return gzipped(new pprof.Profile({ sample, stringTable: new pprof.StringTable(pprof.emptyTableToken) }));
}

/**
 * Samples are encoded as they come, since as objects they take twenty times the room. Gzip members that
 * follow one another read as one, and so do protocol buffers, with their lists joined.
 */
class SampleBatches {
  #batches: Uint8Array[] = [];
  #pending: pprof.SampleInput[] = [];

  add(sample: pprof.SampleInput): void {
    if (this.#pending.push(sample) === BATCH) this.#batches.push(encodeSamples(this.#pending.splice(0)));
  }

  /** Every sample must have a value for every event, also for one that turns up later. */
  addColumn(): void {
    const widened = (samples: pprof.SampleInput[]) =>
      samples.map((sample) => ({ ...sample, value: [...sample.value!, 0] }));
    this.#pending = widened(this.#pending);
    this.#batches = this.#batches.map((batch) =>
      encodeSamples(widened(pprof.Profile.decode(zlib().gunzipSync(batch)).sample))
    );
  }

  encoded(): Uint8Array[] {
    return [...this.#batches, encodeSamples(this.#pending)];
  }
}

/** The tables that samples refer to by id, as profile.proto has them. Ids start at 1. */
class Tables {
  readonly strings = new pprof.StringTable();
  readonly mappings = new Map<string, pprof.Mapping>();
  /** Readers take the first mapping for the profiled program. */
  program: pprof.Mapping | undefined;
  readonly functions = new Map<string, pprof.Function>();
  readonly locations: pprof.Location[] = [];
  readonly #labels = new Map<string, pprof.LabelInput[]>();
  /** By the innermost frame, which stands for the whole group of frames at one address. */
  readonly #locationIds = new Map<ProfileFrame, number>();

  labelsOf({ pid, tid, process, thread, state }: ProfileStack): pprof.LabelInput[] {
    const text = (value: string) => this.strings.dedup(value);
    return this.#labels.getOrInsertComputed(`${pid} ${tid} ${state} ${text(process)} ${thread}`, () => [
      { key: text("process"), str: text(process) },
      { key: text("thread"), str: text(thread) },
      ...state ? [{ key: text("state"), str: text(state) }] : [],
      ...Object.entries({ pid, tid }).flatMap(([key, num]) => num === null ? [] : { key: text(key), num }),
    ]);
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
    if (frames[0].kind === "user" && !NO_PROGRAM.test(frames[0].dso)) this.program ??= mapping;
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

/** Options of `toPprof`. A profile's `span()` gives both. */
export interface PprofOptions {
  /** When the profile began, in seconds since 1970. */
  readonly startedAt?: number | null;
  /** How long it lasted, in seconds. */
  readonly duration?: number | null;
}

/** Readers merge and compare only types of the same name, so `cycles:ppp` is `cycles`, unless two would be. */
function typeNames(events: readonly string[]): string[] {
  const plain = events.map((name) =>
    (/^cpu\/([^/,=]+)[/,]/.exec(name)?.[1] ?? name.replace(/\/(\w+=[^/]*)?\/\w*$/, "")).replace(
      /:[ukhIGHpPSDWeb]+$/,
      "",
    )
  );
  return plain.map((name, index) => plain.indexOf(name) === plain.lastIndexOf(name) ? name : events[index]);
}

/**
 * Encodes stacks as a gzipped pprof profile, for `go tool pprof`, Parca or Pyroscope. Each sample's first
 * value is its count, followed by one period value for each event. The event with the most samples is shown
 * by default.
 *
 * @example
 * Deno.writeFileSync("cpu.pb.gz", toPprof(openProfile("perf.data").stacks({ lines: true })))
 */
export function toPprof(
  stacks: Iterable<ProfileStack>,
  { startedAt, duration }: PprofOptions = {},
): Uint8Array {
  const tables = new Tables();
  const text = (value: string) => tables.strings.dedup(value);
  const sampleType = [{ type: text("samples"), unit: text("count") }];
  const columns = new Map<string, number>();
  const counts = [0];
  const samples = new SampleBatches();
  for (const stack of stacks) {
    const { event, unit, frames, period } = stack;
    const column = columns.getOrInsertComputed(event, () => {
      samples.addColumn();
      return sampleType.push({ type: text(event), unit: text(unit) }) - 1;
    });
    counts[column] = (counts[column] ?? 0) + stack.samples;
    const value = sampleType.map((_, index) => index === 0 ? stack.samples : index === column ? period : 0);
    samples.add({ locationId: tables.locationIds(frames), value, label: tables.labelsOf(stack) });
  }
  typeNames([...columns.keys()]).forEach((name, index) => sampleType[index + 1].type = text(name));
  const periodType = sampleType[counts.indexOf(Math.max(...counts))];
  const head = new pprof.Profile({
    sampleType,
    periodType,
    timeNanos: BigInt(Math.round((startedAt ?? 0) * 1e9)),
    durationNanos: BigInt(Math.round((duration ?? 0) * 1e9)),
    defaultSampleType: periodType.type,
    stringTable: tables.strings,
    mapping: [...tables.mappings.values()].sort((a, b) => +(b === tables.program) - +(a === tables.program)),
    location: tables.locations,
    function: [...tables.functions.values()],
  });
  return concatBytes([gzipped(head), ...samples.encoded()]);
}
