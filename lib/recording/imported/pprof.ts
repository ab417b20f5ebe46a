import { Cursor } from "../../bytes/cursor.ts";
import { addWarning, isDamage, ObjscopeError } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { decodeText } from "../../bytes/text.ts";
import { type NamedLocation, type Recording, RecordingFacts } from "../stream/events.ts";
import { type RecordingInput, sourceOfInput } from "../stream/input.ts";
import { namedRecording, type NamedSample, unnamedCode } from "./named_recording.ts";
import { Fields } from "./protobuf.ts";

/** The field numbers of the message Profile, in pprof's profile.proto. */
const PROFILE = {
  sampleType: 1,
  sample: 2,
  mapping: 3,
  location: 4,
  function: 5,
  string: 6,
  time: 9,
  duration: 10,
  periodType: 11,
  period: 12,
  last: 15,
} as const;
const SAMPLE = { location: 1, value: 2, label: 3 } as const;
const LOCATION = { id: 1, mapping: 2, address: 3, line: 4 } as const;

const NANOSECONDS_IN = new Map([["nanoseconds", 1], ["microseconds", 1e3], ["milliseconds", 1e6], [
  "seconds",
  1e9,
]]);
const FIELDS_TRIED = 4;
const WHITE_SPACE = [0x09, 0x0a, 0x0d];
const UNKNOWN = "[unknown]";

/** The format has no magic number, so a file counts as pprof if its first fields are valid for a Profile. */
export function isPprof(start: Uint8Array): boolean {
  // Plain text can happen to parse as fields, so a control character is required too.
  if (!start.subarray(0, 32).some((byte) => byte < 0x20 && !WHITE_SPACE.includes(byte))) return false;
  const fields = new Fields(new Cursor(start, "little"));
  try {
    for (let count = 0; count < FIELDS_TRIED; count++) {
      if (!fields.next() || fields.number > PROFILE.last) return false;
      if (fields.number === PROFILE.sampleType) fields.message().integers(2);
      else if (fields.number <= PROFILE.string) fields.bytes();
    }
    return true;
  } catch (error) {
    if (isDamage(error)) return false;
    throw error;
  }
}

/** All of a profile but its samples. Its parts refer to each other by id, and may come in any order. */
class Tables {
  readonly strings: string[] = [];
  /** For each sample type, the indexes in `strings` of its name and its unit. */
  readonly sampleTypes: number[][] = [];
  periodType = [0, 0];
  period = 0;
  time = 0;
  duration = 0;
  readonly mappings = new Map<number, { path: number; buildId: number }>();
  readonly functions = new Map<number, { name: number; file: number }>();
  readonly locations: { id: number; mapping: number; address: bigint; lines: number[][] }[] = [];

  constructor(fields: Fields, readonly path: string) {
    for (let count = 0; fields.next();) {
      if (fields.number !== PROFILE.sample) {
        checkLimit("records", ++count, "count of table entries", { path });
      }
      this.#read(fields);
    }
    if (this.strings[0] !== "" || this.sampleTypes.length === 0) {
      throw new ObjscopeError("malformed", "the pprof profile has no string table or no sample type", {
        path,
      });
    }
    checkLimit("pprofSampleTypes", this.sampleTypes.length, "count of sample types", { path });
  }

  text(index: number): string {
    const text = this.strings[index];
    if (text !== undefined) return text;
    throw new ObjscopeError("malformed", `the pprof profile has no string ${index}`, { path: this.path });
  }

  #read(fields: Fields): void {
    switch (fields.number) {
      case PROFILE.sampleType:
        return void this.sampleTypes.push(fields.message().integers(2));
      case PROFILE.mapping: {
        const [id, , , , path, buildId] = fields.message().integers(6);
        return void this.mappings.set(id, { path, buildId });
      }
      case PROFILE.location:
        return this.#readLocation(fields.message());
      case PROFILE.function: {
        const [id, name, systemName, file] = fields.message().integers(4);
        return void this.functions.set(id, { name: name || systemName, file });
      }
      case PROFILE.string:
        return void this.strings.push(decodeText(fields.bytes()));
      case PROFILE.time:
        return void (this.time = fields.integer());
      case PROFILE.duration:
        return void (this.duration = fields.integer());
      case PROFILE.periodType:
        return void (this.periodType = fields.message().integers(2));
      case PROFILE.period:
        this.period = fields.integer();
    }
  }

  #readLocation(fields: Fields): void {
    const location = { id: 0, mapping: 0, address: 0n, lines: [] as number[][] };
    while (fields.next()) {
      if (fields.number === LOCATION.id) location.id = fields.integer();
      else if (fields.number === LOCATION.mapping) location.mapping = fields.integer();
      else if (fields.number === LOCATION.address) location.address = fields.bigInteger();
      else if (fields.number === LOCATION.line) location.lines.push(fields.message().integers(2));
      checkLimit("depth", location.lines.length, "count of inlined calls", { path: this.path });
    }
    this.locations.push(location);
  }
}

function locationOf(tables: Tables, { mapping, address, lines }: Tables["locations"][0]): NamedLocation {
  const { path = 0, buildId = 0 } = tables.mappings.get(mapping) ?? {};
  const source = lines.map(([id, line]) => {
    const { name = 0, file = 0 } = tables.functions.get(id) ?? {};
    return {
      function: tables.text(name) || null,
      file: tables.text(file) || null,
      line: line || null,
      column: null,
    };
  });
  const label = source.at(-1)?.function ?? UNKNOWN;
  const unnamed = unnamedCode(label);
  const dso = tables.text(path) || (unnamed?.dso ?? UNKNOWN);
  return {
    name: unnamed?.name ?? label,
    hasSymbol: !unnamed,
    dso,
    buildId: tables.text(buildId) || null,
    address: address || null,
    kind: /^\[kernel|\.ko(\.|$)/.test(dso) ? "kernel" : "user",
    isInlined: false,
    source: source.length > 1 || source[0]?.file ? source : [],
  };
}

/** One of each sample's values, which becomes an event. `scale` turns the value into a period. */
interface Column {
  readonly index: number;
  readonly scale: number;
}

/**
 * Adds an event for each sample type. A type named `samples` only gives the other types their counts. If it
 * is the only type, it becomes an event itself, with the period that the file states.
 */
function addEvents(tables: Tables, facts: RecordingFacts): { columns: Column[]; countIndex: number } {
  const { sampleTypes, periodType, period } = tables;
  const countIndex = sampleTypes.findIndex(([type]) => tables.text(type) === "samples");
  const columns = sampleTypes.flatMap((sampleType, index) => {
    if (index === countIndex && sampleTypes.length > 1) return [];
    const usesPeriod = index === countIndex && period > 0 && periodType[0] !== 0;
    const [name, unit] = (usesPeriod ? periodType : sampleType).map((text) => tables.text(text));
    const nanoseconds = NANOSECONDS_IN.get(unit);
    facts.counters.push({
      name,
      unit: nanoseconds ? "nanoseconds" : unit === "bytes" ? unit : "count",
      userRegisters: 0n,
      hasStacks: false,
      ...countIndex < 0 && { lacksCounts: true },
    });
    return { index, scale: (nanoseconds ?? 1) * (usesPeriod ? period : 1) };
  });
  return { columns, countIndex };
}

/** Reads an uncompressed pprof profile. Each of its sample types is an event. */
export function readPprof(input: RecordingInput): Recording {
  const path = input.name;
  const source = sourceOfInput(input);
  const bytes = source.read(0, source.size, "profile");
  const open = () => new Fields(new Cursor(bytes, "little", { path }));
  const tables = new Tables(open(), path);
  const facts = new RecordingFacts();
  const { columns, countIndex } = addEvents(tables, facts);
  if (tables.time > 0) facts.wallClockOffset = tables.time / 1e9;
  if (tables.duration > 0) [facts.firstSampleTime, facts.lastSampleTime] = [0, tables.duration / 1e9];
  const indexes = new Map(tables.locations.map(({ id }, index) => [id, index]));
  const locations = tables.locations.map((location) => locationOf(tables, location));
  const nowhere = locations.push(locationOf(tables, { id: 0, mapping: 0, address: 0n, lines: [] })) - 1;
  const tasks = new Map<string, NamedSample["task"]>();

  function* samples(): Generator<NamedSample, void> {
    for (const fields = open(); fields.next();) {
      if (fields.number !== PROFILE.sample) continue;
      const { ids, values, state, task: own } = readSample(fields.message(), tables);
      const task = tasks.getOrInsert(JSON.stringify(own), own);
      const stack = ids.length > 0 ? ids.map((id) => indexes.get(id) ?? nowhere) : [nowhere];
      const progress = fields.cursor.offset / bytes.length;
      for (const [counter, { index, scale }] of columns.entries()) {
        if (values[index] < 0) addWarning(facts.warnings, `${path}: its negative values are left out`);
        if (!(values[index] > 0)) continue;
        const count = Math.max(1, values[countIndex] ?? 1);
        yield { counter, task, state, stack, count, period: values[index] * scale, progress };
      }
    }
  }
  return namedRecording("pprof", facts, locations, samples);
}

function readSample(fields: Fields, tables: Tables) {
  const ids: number[] = [];
  const values: number[] = [];
  const task = { pid: -1, tid: -1, process: "", thread: "" };
  let state: string | undefined;
  checkLimit("pprofSampleBytes", fields.cursor.remaining, "size of a sample", { path: tables.path });
  while (fields.next()) {
    if (fields.number === SAMPLE.location) fields.appendTo(ids);
    else if (fields.number === SAMPLE.value) fields.appendTo(values);
    else if (fields.number === SAMPLE.label) {
      const [keyIndex, text, number] = fields.message().integers(3);
      const key = tables.text(keyIndex);
      if (key === "pid" || key === "tid") task[key] = number | 0;
      else if (key === "process" || key === "thread") task[key] = tables.text(text);
      else if (key === "state") state = tables.text(text);
    }
  }
  return { ids, values, state, task };
}
