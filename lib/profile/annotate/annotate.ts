import type { AddressRange } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { countAtMost } from "../../bytes/tables/search.ts";
import { instructionText } from "../../disasm/text.ts";
import { findLoops } from "../../disasm/loops.ts";
import {
  completed,
  type ListedInstruction,
  type ListingSettings,
  sourceOfFrame,
} from "../../dso/code/listing.ts";
import type { SampleTable } from "../model/sample_table.ts";
import type { Routine } from "../model/sites.ts";
import { recordedAt, type Session } from "../replay/session.ts";
import { readSampleTable } from "../replay/table_reader.ts";
import type { EventTotal } from "../reports/report.ts";
import type { AnnotatedFunction, AnnotatedLine, AnnotateOptions, Annotation } from "./annotation.ts";
import { isFunction, routinesByHeat, routinesNamed, whyUnnamed } from "./choice.ts";
import { fieldNamer, instructionsOf, rangesOf } from "./code.ts";
import { addRows, Amounts, eventsOf } from "./costs.ts";

/** What the functions of one annotation share. */
interface Context {
  readonly table: SampleTable;
  readonly events: readonly EventTotal[];
  readonly eventPositions: readonly number[];
  readonly session: Session;
  readonly listing: ListingSettings;
  readonly nodeScratch: Uint8Array;
}

/** The instructions of a function or, without its code, the sampled addresses alone. */
type Place = Pick<ListedInstruction, "address" | "frames" | "source">;
type LineAccount = Omit<AnnotatedLine, "samples" | "costs"> & { readonly amounts: Amounts };

/** How many of the hottest functions are tried, in search of one whose code is at hand. */
const MOST_WITHOUT_CODE = 5;

export function annotate(session: Session, name: string | undefined, options: AnnotateOptions): Annotation {
  const { path, recording } = session.source;
  const { limit = name === undefined ? 1 : 0, syntax, sources } = options;
  if (name !== undefined && typeof name !== "string") {
    throw new ObjscopeError(
      "usage",
      "Cannot annotate that: expected a function's name, or undefined for the hottest",
    );
  }
  if (!Number.isSafeInteger(limit) || limit < 0) {
    throw new ObjscopeError("usage", `Cannot annotate ${limit} functions`);
  }
  const listing = {
    ...completed({ source: true, syntax, sources }, session.source.options.root),
    builtAt: recordedAt(session.source),
  };
  if (recording.format === "folded" || recording.format === "pprof") {
    const cause =
      "folded stacks and pprof profiles cannot be annotated: use the recording that they were made from";
    throw new ObjscopeError("unsupported", cause, { path });
  }
  const table = readSampleTable(session, { ...options, frames: "address", onlyRecorded: true });
  if (table.size === 0) throw new ObjscopeError("not-found", "there are no samples to annotate", { path });
  const { events, positions } = eventsOf(table, recording.facts.counters.map(({ name }) => name));
  const nodeScratch = new Uint8Array(table.stacks.size);
  const context = { table, nodeScratch, events, eventPositions: positions, session, listing };
  const all = routinesByHeat(table, events, positions);
  const candidates = name === undefined ? all.filter(isFunction) : routinesNamed(all, name, path);
  if (candidates.length === 0) {
    const clauses = ["no sample is in a known function", whyUnnamed(all)];
    throw new ObjscopeError("not-found", clauses.filter(Boolean).join("; "), { path });
  }
  const functions = annotateFirst(context, candidates, limit || Infinity, name === undefined);
  // The caller may read another table of this size next, as a page does.
  table.release();
  nodeScratch.buffer.transfer(0);
  const hotter = name === undefined && !isFunction(all[0]) ? [`hotter ${whyUnnamed(all)}`] : [];
  return { events, functions, warnings: [...hotter, ...listing.sources!.warnings] };
}

/** With `wantsCode`, this goes a little past `limit` while no function has had code to show. */
function annotateFirst(
  context: Context,
  routines: Routine[],
  limit: number,
  wantsCode: boolean,
): AnnotatedFunction[] {
  const functions: AnnotatedFunction[] = [];
  const done = new Map<object, Set<bigint>>();
  for (const sampled of routines) {
    const goesOn = wantsCode && functions.length < MOST_WITHOUT_CODE &&
      functions.every(({ problem }) => problem);
    if (functions.length >= limit && !goesOn) break;
    const routine = parentOfColdPart(sampled);
    const ranges = rangesOf(routine);
    const starts = done.getOrInsert(ownerOf(routine)!, new Set());
    if (starts.has(ranges[0].start)) continue;
    starts.add(ranges[0].start);
    functions.push(annotateFunction(context, routine, ranges));
  }
  return functions;
}

/** What a routine's addresses are relative to. A runtime uses the same addresses for one function after another. */
function ownerOf({ jit, binary }: Routine): object | undefined {
  return jit?.code ?? binary;
}

function parentOfColdPart(routine: Routine): Routine {
  const { symbol, binary, frame } = routine;
  const [, name] = /^([^*?[]+)\.cold(\.\d+)?$/.exec(symbol?.rawName ?? "") ?? [];
  const parents = (name ? binary!.dso.findSymbols(name, { exact: true }) : [])
    .map((parent) => ({ ...routine, symbol: parent, frame: { ...frame, name: parent.name } }));
  return parents.find((parent) => rangesOf(parent).some(({ start }) => start === symbol!.address)) ?? routine;
}

function annotateFunction(
  context: Context,
  routine: Routine,
  ranges: readonly AddressRange[],
): AnnotatedFunction {
  const { table, events, listing } = context;
  const owner = ownerOf(routine);
  const addressOf = (frame: number) => table.frames[frame].address!;
  const ownFrames = table.frames.keys().filter((frame) =>
    ownerOf(table.routines[frame]) === owner && addressOf(frame) !== null &&
    ranges.some(({ start, end }) => addressOf(frame) >= start && addressOf(frame) < end)
  ).toArray();
  const { instructions, problem } = codeOrProblem(context, routine, ranges);
  const places = problem ? sampledPlaces(routine, ownFrames.map(addressOf), listing) : instructions;
  const loops = findLoops(instructions).map((loop) => ({ ...loop, amounts: new Amounts(events.length) }));
  const whole = new Amounts(events.length);
  const lines = new Map<string, LineAccount>();
  // The function's account, the instruction's, those of the loops around it, and that of its line.
  const accounts = places.map(() => [whole, new Amounts(events.length)]);
  for (const { body, amounts } of loops) body.forEach((position) => accounts[position].push(amounts));
  const depths = accounts.map((own) => own.length - 2);
  places.forEach(({ frames, source }, position) => {
    if (!source) return;
    const { file, line } = frames![0];
    const create = () => ({ file: file!, line: line!, ...source, amounts: new Amounts(events.length) });
    accounts[position].push(lines.getOrInsertComputed(`${line} ${file}`, create).amounts);
  });
  const inOrder = places.keys().toArray().sort((a, b) => Number(places[a].address - places[b].address));
  const byFrame = new Array<Amounts[] | undefined>(table.frames.length);
  for (const frame of ownFrames) {
    const rank = countAtMost(inOrder.length, (index) => places[inOrder[index]].address, addressOf(frame));
    byFrame[frame] = accounts[inOrder[rank - 1]];
  }
  addRows(table, context.eventPositions, byFrame, context.nodeScratch);
  const fieldOf = fieldNamer(routine, instructions, new Set(ownFrames.map(addressOf)));
  const total = whole.record(events, events);
  const withCalls = total.costs.map((cost) => (
    { samples: cost.samples + cost.belowSamples, period: cost.period + cost.belowPeriod }
  ));
  const costOf = (amounts: Amounts) => amounts.record(total.costs, withCalls);
  return {
    symbol: routine.frame.name,
    dso: routine.frame.dso,
    address: ranges[0].start,
    trust: routine.frame.trust,
    ...total,
    problem,
    lines: [...lines.values()].map(({ amounts, ...line }) => ({ ...line, ...costOf(amounts) }))
      .sort((a, b) => a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1),
    instructions: instructions.map((instruction, position) => ({
      ...instruction,
      text: instructionText(instruction),
      loopDepth: depths[position],
      field: fieldOf(position),
      ...costOf(accounts[position][1]),
    })),
    loops: loops.map(({ head, body, amounts }) => (
      { address: places[head].address, depth: depths[head], instructionCount: body.size, ...costOf(amounts) }
    )),
  };
}

function codeOrProblem(
  { session, listing }: Context,
  routine: Routine,
  ranges: readonly AddressRange[],
): { instructions: ListedInstruction[]; problem: string | null } {
  try {
    return { instructions: instructionsOf(routine, ranges, session, listing), problem: null };
  } catch (error) {
    if (!(error instanceof ObjscopeError)) throw error;
    return { instructions: [], problem: error.message };
  }
}

/** A debug file alone still gives the lines of the sampled addresses. */
function sampledPlaces({ binary }: Routine, addresses: readonly bigint[], listing: ListingSettings): Place[] {
  const { dso, trust } = binary!;
  return dso.symbolizeMany(addresses).map(({ address, frames }) => {
    const origin = { dso, address, builtAt: listing.builtAt };
    return {
      address,
      frames,
      source: trust === "mismatch" ? null : sourceOfFrame(frames[0], listing.sources!, origin),
    };
  });
}
