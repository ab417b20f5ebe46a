// Firefox Profiler's processed format. The profiler upgrades every older version as it loads, so this one keeps working.
import type { ByteWriter } from "../../../bytes/writer.ts";
import type { ProfileFrame, ProfileStack } from "../../../profile/model/stack.ts";
import { FunctionStacks, kindOf } from "../function_stacks.ts";
import { type EventSum, eventSums, type Rows } from "../rows.ts";
import { frameLabel } from "../stack_paths.ts";
import { exported, type ExportOptions } from "./export.ts";
import { type Track, type Tracks, tracksOf } from "./tracks.ts";

const PROCESSED_VERSION = 49;
const GECKO_VERSION = 24;
/** The profiler takes the first grey category as its default. */
const CATEGORIES = [
  ["unnamed", "No name", "grey"],
  ["user", "Native", "yellow"],
  ["inlined", "Inlined", "purple"],
  ["kernel", "Kernel", "blue"],
  ["jit", "JIT", "green"],
];

/** A table as the format has it: a length, and an array for each column. A column that is no array is one value. */
function table(length: number, columns: Record<string, unknown>): Record<string, unknown> {
  const filled = Object.entries(columns).map((
    [name, column],
  ) => [name, Array.isArray(column) ? column : Array(length).fill(column)]);
  return { length, ...Object.fromEntries(filled) };
}

/** Each thread has its own tables, which hold only what its samples use. */
function stackTables(
  { tree, functions }: FunctionStacks,
  leaves: readonly number[],
  libraries: Map<string, number>,
) {
  const [stackIds, frameIds] = [new Map<number, number | null>([[0, null]]), new Map<number, number>()];
  const [prefixes, stackFrames]: (number | null)[][] = [[], []];
  const stackOf = (leaf: number) => {
    const unknown = [];
    for (let node = leaf; !stackIds.has(node); node = tree.parentOf(node)) unknown.push(node);
    for (const node of unknown.reverse()) {
      stackFrames.push(frameIds.getOrInsert(tree.stepOf(node), frameIds.size));
      stackIds.set(node, prefixes.push(stackIds.get(tree.parentOf(node)) ?? null) - 1);
    }
    return stackIds.get(leaf);
  };
  const stack = leaves.map(stackOf);
  const frames = [...frameIds.keys()].map((id) => functions[id]);
  const [strings, resources] = [new Map<string, number>(), new Map<string, number>()];
  const text = (value: string) => strings.getOrInsert(value, strings.size);
  const categoryOf = (frame: ProfileFrame) => CATEGORIES.findIndex(([kind]) => kind === kindOf(frame));
  const categories = frames.map(categoryOf);
  const tables = {
    stackTable: table(prefixes.length, {
      prefix: prefixes,
      frame: stackFrames,
      category: stackFrames.map((frame) => categories[frame!]),
      subcategory: 0,
    }),
    frameTable: table(frames.length, {
      func: [...frames.keys()],
      category: categories,
      subcategory: 0,
      address: -1,
      inlineDepth: 0,
      nativeSymbol: null,
      innerWindowID: 0,
      implementation: null,
      line: null,
      column: null,
    }),
    funcTable: table(frames.length, {
      name: frames.map((frame) => text(frameLabel(frame))),
      resource: frames.map(({ dso }) => resources.getOrInsert(dso, resources.size)),
      isJS: false,
      relevantForJS: false,
      fileName: null,
      lineNumber: null,
      columnNumber: null,
    }),
    resourceTable: table(resources.size, {
      lib: [...resources.keys()].map((dso) => libraries.getOrInsert(dso, libraries.size)),
      name: [...resources.keys()].map((dso) => text(baseName(dso))),
      host: null,
      type: 1,
    }),
    stringArray: [...strings.keys()],
  };
  return { stack, tables };
}

function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Weights are milliseconds. For an event that counts something else they are samples, each scaled by its period. */
function samplesOf(rows: Rows, track: Track, { timeOf }: Tracks, { samples, period }: EventSum) {
  const isTime = track.event.unit === "nanoseconds" && period > 0;
  const scale = isTime ? 1e-6 : samples / period;
  const weight = track.rows.map((row) =>
    period > 0 ? Number((rows.weights[row] * scale).toFixed(6)) : rows.counts[row]
  );
  const time = track.rows.map((row, index) => timeOf?.(row) ?? index);
  return { length: weight.length, weightType: isTime ? "tracing-ms" : "samples", weight, time };
}

/** The usual time between two samples of the busiest thread, in milliseconds. */
function intervalOf({ tracks: [busiest], timeOf }: Tracks): number {
  if (!timeOf) return 1;
  const gaps = Float64Array.from(
    busiest.rows.slice(1),
    (row, index) => timeOf(row) - timeOf(busiest.rows[index]),
  ).sort();
  return Number(gaps[gaps.length >> 1]?.toFixed(3)) || 1;
}

/** Writes a track for each thread and event, and calls `afterThread` so that the caller can drain `output`. */
export function writeFirefox(
  rows: Rows,
  { title = "Profile", startedAt }: ExportOptions,
  output: ByteWriter,
  afterThread: () => void,
): void {
  const stacks = new FunctionStacks();
  const nodes = stacks.add(rows);
  const all = tracksOf(rows);
  const meta = {
    version: GECKO_VERSION,
    preprocessedProfileVersion: PROCESSED_VERSION,
    product: title,
    importedFrom: "objscope",
    interval: intervalOf(all),
    startTime: 1000 * (startedAt ?? 0),
    processType: 0,
    stackwalk: 1,
    symbolicated: true,
    usesOnlyOneStackType: true,
    sourceCodeIsNotOnSearchfox: true,
    categories: CATEGORIES.map(([, name, color]) => ({ name, color, subcategories: ["Other"] })),
    markerSchema: [],
  };
  output.text(`{"meta":${JSON.stringify(meta)},"threads":[`);
  const libraries = new Map<string, number>();
  const sums = eventSums(rows);
  const tids = new Set<number | null>();
  all.tracks.forEach((track, index) => {
    const { pid, tid, process } = track.thread;
    const { stack, tables } = stackTables(stacks, track.rows.map((row) => nodes[row]), libraries);
    const samples = samplesOf(rows, track, all, sums.get(track.event.name)!);
    // The profiler tells tracks apart by their tid, which a thread's second event would repeat.
    const isFirst = !tids.has(tid);
    tids.add(tid);
    const thread = {
      name: track.name,
      pid: String(pid),
      tid: isFirst ? tid : `${tid}.${index}`,
      isMainThread: isFirst && pid === tid,
      processName: process,
      processType: "default",
      processStartupTime: 0,
      processShutdownTime: null,
      registerTime: samples.time[0],
      unregisterTime: null,
      pausedRanges: [],
      samples: { ...samples, stack },
      markers: table(0, { category: [], data: [], name: [], phase: [], startTime: [], endTime: [] }),
      nativeSymbols: table(0, { address: [], functionSize: [], libIndex: [], name: [] }),
      ...tables,
    };
    output.text(`${index > 0 ? "," : ""}\n${JSON.stringify(thread)}`);
    afterThread();
  });
  const libs = [...libraries.keys()].map((path) => (
    {
      name: baseName(path),
      path,
      debugName: baseName(path),
      debugPath: path,
      breakpadId: "",
      arch: null,
      codeId: null,
    }
  ));
  output.text(`],"libs":${JSON.stringify(libs)}}\n`);
}

/**
 * Encodes stacks as JSON for Firefox Profiler, with a track for each thread and event. For its timeline, the
 * stacks need the times that `perSample` gives them.
 *
 * @example
 * Deno.writeFileSync("cpu.firefox.json", toFirefox(openProfile("perf.data").stacks({ perSample: true })))
 */
export function toFirefox(stacks: Iterable<ProfileStack>, options: ExportOptions = {}): Uint8Array {
  return exported(writeFirefox, stacks, options);
}
