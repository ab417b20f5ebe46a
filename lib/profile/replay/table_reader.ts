import { PrefixTree } from "../../bytes/tables/prefix_tree.ts";
import type { Counter } from "../../recording/stream/events.ts";
import { filtersStacks, filterStacks, type StackFilter } from "../model/stack_filter.ts";
import { partsWithEvent } from "./merged.ts";
import { type SampleContext, SampleTable, type TableEvent, type TableThread } from "../model/sample_table.ts";
import type { Routine, Sites } from "../model/sites.ts";
import { type InlineStyle, profileFramesOf, sourceFramesOf } from "../model/source_frames.ts";
import type { ProfileFrame } from "../model/stack.ts";
import { THREAD_STATES } from "../model/thread_state.ts";
import { Replay } from "./replay.ts";
import type { Session } from "./session.ts";
import type { Task } from "./tasks.ts";

/** Which samples a table has, and how finely it tells them apart. Finer tables take more memory. */
export interface TableOptions extends StackFilter {
  /**
   * What a frame is: a `function` (the default), an instruction with its link `address`, or an instruction
   * with its source line, which reads DWARF. The address of a caller's frame is the last byte of its call.
   */
  readonly frames?: "function" | "address" | InlineStyle;
  /** Tell threads apart by their `names` alone (the default), also by `process` id, or also by `thread` id. */
  readonly threads?: "names" | "process" | "thread";
  /** Give each sample its own row, with its time. */
  readonly times?: boolean;
  /** Leave out the `wall` that another recorder's file only implies, unless `event` names it. */
  readonly onlyRecorded?: boolean;
}

/** Replays a profile's recordings, or only `parts` of them, into one sample table. */
export function readSampleTable(
  session: Session,
  options: TableOptions = {},
  parts: readonly Session[] = session.parts,
): SampleTable {
  const { frames = "function", threads = "names", times = false } = options;
  const { sites } = session;
  const table = new SampleTable(times);
  const contexts = new Contexts(table.contexts, threads);
  const mode = { bySite: frames !== "function", onlyCounts: !times, onlyRecorded: options.onlyRecorded };
  for (const part of partsWithEvent(parts, options)) {
    addSamples(table, new Replay(part, options, mode), contexts);
  }
  table.finish();
  if (frames === "function") {
    table.routines = sites.routines;
    table.frames = sites.routines.map(({ frame }) => frame);
  } else if (frames === "address") {
    table.routines = sites.addresses.map((_, site) => sites.routineOf(site));
    table.frames = sites.addresses.map((address, site) => ({ ...sites.routineOf(site).frame, address }));
  } else {
    addSourceFrames(table, sites, frames);
  }
  if (filtersStacks(options)) filterStacks(table, options);
  return table;
}

function addSamples(table: SampleTable, replay: Replay, contexts: Contexts): void {
  const { steps, session: { recording: { facts } } } = replay;
  const { stacks } = table;
  let task, counter, state, stop;
  let context = 0;
  for (let sample; (sample = replay.next());) {
    if (
      replay.task !== task || sample.counter !== counter || replay.threadState !== state ||
      replay.stop !== stop
    ) {
      ({ task, threadState: state, stop } = replay);
      counter = sample.counter;
      context = contexts.idOf(facts.counters[counter], task, state, stop);
    }
    table.add(context, stacks.intern(steps, sample.depth), sample.count, sample.period, sample.time);
  }
  table.lost.records += replay.state.lost.records;
  table.lost.samples += replay.state.lost.samples;
}

/** Numbers the distinct contexts of a table. Equal events are one object, and so are equal threads. */
class Contexts {
  readonly #events = new Map<string, TableEvent>();
  readonly #threads = new Map<string, ThreadContexts>();
  readonly #threadsByTask = new WeakMap<Task, ThreadContexts>();

  constructor(readonly all: SampleContext[], readonly grain: TableOptions["threads"]) {}

  idOf(
    { name, unit, hasStacks, lacksCounts }: Counter,
    task: Task,
    stateIndex: number,
    stop: SampleContext["stop"],
  ): number {
    const event = this.#events.get(name) ??
      this.#events.getOrInsert(name, { name, unit, hasStacks, lacksCounts });
    const { thread, ids } = this.#threadsByTask.get(task) ?? this.#addTask(task);
    const state = THREAD_STATES[stateIndex];
    for (const id of ids) {
      const known = this.all[id];
      if (known.event === event && known.state === state && known.stop === stop) return id;
    }
    ids.push(this.all.length);
    return this.all.push({ event, thread, state, stop }) - 1;
  }

  #addTask(task: Task): ThreadContexts {
    const pid = this.grain === "names" ? null : task.pid;
    const thread = { ...task, pid, tid: this.grain === "thread" ? task.tid : null };
    return this.#threadsByTask.getOrInsert(
      task,
      this.#threads.getOrInsert(JSON.stringify(thread), { thread, ids: [] }),
    );
  }
}

interface ThreadContexts {
  readonly thread: TableThread;
  readonly ids: number[];
}

/** Turns stacks of sites into stacks of source frames, whose lines are looked up in one batch for each binary. */
function addSourceFrames(table: SampleTable, sites: Sites, style: InlineStyle): void {
  const { stacks, stackIds } = table;
  const isUsed = new Uint8Array(sites.addresses.length);
  for (let node = 1; node < stacks.size; node++) isUsed[stacks.stepOf(node)] = 1;
  const used = sites.addresses.keys().filter((site) => isUsed[site] === 1).toArray();
  const source = sourceFramesOf(sites, used);
  const frames: ProfileFrame[] = table.frames = [];
  const routines: Routine[] = table.routines = [];
  // Where each site's frames start and end. They are stored from the outermost.
  const [starts, ends] = [new Int32Array(isUsed.length), new Int32Array(isUsed.length)];
  for (const site of used) {
    starts[site] = frames.length;
    for (const frame of profileFramesOf(sites, site, source.get(site) ?? [], style).reverse()) {
      ends[site] = frames.push(frame);
      routines.push(sites.routineOf(site));
    }
  }
  const expanded = table.stacks = new PrefixTree();
  const newNodes = new Int32Array(stacks.size);
  for (let node = 1; node < stacks.size; node++) {
    const site = stacks.stepOf(node);
    let newNode = newNodes[stacks.parentOf(node)];
    for (let frame = starts[site]; frame < ends[site]; frame++) newNode = expanded.child(newNode, frame);
    newNodes[node] = newNode;
  }
  for (let row = 0; row < table.size; row++) stackIds[row] = newNodes[stackIds[row]];
}
