import { ObjscopeError } from "../bytes/error.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import type { Dso } from "../dso/dso.ts";
import { KERNEL_PID, WALL } from "../recording/stream/events.ts";
import type { Space } from "../space/space.ts";
import { buildCallTree, type CallTree, type CallTreeOptions } from "./reports/call_tree.ts";
import type { StackFilter } from "./model/stack_filter.ts";
import {
  eventNames,
  openSessions,
  partsWithEvent,
  type RecordedSpan,
  recordedSpan,
} from "./replay/merged.ts";
import { type DiffOptions, diffSessions, type ReportDiff } from "./reports/diff.ts";
import { filterText, type SampleFilter } from "./model/filter.ts";
import { type PackOptions, type PackSummary, writePack } from "./pack/writer.ts";
import { listProcesses, type RecordedProcess, spaceAtEnd } from "./reports/processes.ts";
import type { Report, ReportOptions } from "./reports/report.ts";
import { buildReport } from "./reports/builder.ts";
import { type Sample, type SampleOptions, samplesOf } from "./reports/samples.ts";
import type { ProfileSource, Session } from "./replay/session.ts";
import type { ProfileStack } from "./model/stack.ts";
import { readSampleTable, type TableOptions } from "./replay/table_reader.ts";
import type { SampleTable } from "./model/sample_table.ts";
import { annotate } from "./annotate/annotate.ts";
import type { AnnotateOptions, Annotation } from "./annotate/annotation.ts";
import { type Doubt, doubtsOf } from "./reports/doubts.ts";
import { explainMisses, type MissReport } from "./reports/why.ts";

export interface StackOptions extends StackFilter {
  /** Tell stacks apart by instruction, and give each frame its source line. */
  readonly lines?: boolean;
  /** Like `lines`, and also add a frame for each inlined call. */
  readonly inline?: boolean;
  /** Keep the stacks of threads that share a name apart, and give their `pid` and `tid`. */
  readonly perThread?: boolean;
  /** Like `perThread`, and also give each sample a stack of its own, with its `time`. */
  readonly perSample?: boolean;
}

let sessionOf: (profile: Profile) => Session;

/** Reads a profile into a sample table, for the parts of the library that are not methods of `Profile`. */
export function sampleTableOf(profile: Profile, options?: TableOptions): SampleTable {
  return readSampleTable(sessionOf(profile), options);
}

/** As `profile.why()`, for a table that has been read already. Its frames must be functions. */
export function missesOf(profile: Profile, table: SampleTable): MissReport {
  return explainMisses(sessionOf(profile), table);
}

/**
 * A recorded profile: perf.data in any form, a hwpmc log, a pack, folded stacks or pprof, or several of
 * these merged. Samples are not kept in memory, so each method that needs them reads the recording again.
 *
 * @example
 * openProfile("perf.data").report().rows.slice(0, 10)
 */
export class Profile {
  /** The path of the recording. With merged recordings, this and the facts below are those of the first. */
  readonly path: string;
  /** The paths of all the recordings that were merged, or of the only one. */
  readonly paths: readonly string[];
  readonly format: "perf.data" | "hwpmc" | "folded" | "pprof";
  /** The host name of the recorded system, or null if the recording does not have it. */
  readonly hostname: string | null;
  /** The kernel release of the recorded system, or null if the recording does not have it. */
  readonly release: string | null;
  /** The CPU architecture of the recorded system, or null if the recording does not have it. */
  readonly arch: string | null;
  /** The command line of the program that made the recording. */
  readonly commandLine: readonly string[];
  #session: Session;

  /** @internal */
  constructor(sources: readonly ProfileSource[]) {
    const [source] = sources;
    this.paths = sources.map(({ path }) => path);
    const { facts, format } = source.recording;
    this.path = source.path;
    this.format = format;
    this.hostname = facts.hostname;
    this.release = facts.release;
    this.arch = facts.arch;
    this.commandLine = facts.commandLine;
    this.#session = openSessions(sources);
  }

  /** The names of the recorded events, such as `cycles:u`. */
  get events(): string[] {
    return eventNames(this.#session.parts);
  }

  /** Problems found so far: lost events, and damage in the recording or in the binaries that were read. */
  get warnings(): string[] {
    return [...new Set(this.#session.parts.flatMap(({ warnings }) => warnings))];
  }

  /** The time of the first sample, in seconds on the recording's clock, or null. */
  get startTime(): number | null {
    const { facts } = this.#session.recording;
    // A sample of `wall` comes at the end of its wait, which may be long after the start.
    if (facts.counters.some(({ name }) => name === WALL) && facts.firstSampleTime) {
      return facts.firstSampleTime;
    }
    const reader = this.#session.recording.events(true, false);
    for (let event; (event = reader.next());) {
      if (event.kind === "sample") return Number.isNaN(event.time) ? null : event.time;
    }
    return null;
  }

  /** When the recording was made and how long it lasted. `toPprof` takes this as its options. */
  span(): RecordedSpan {
    return recordedSpan(this.#session.parts);
  }

  /**
   * Yields each sample in time order, with its stack symbolized. The recording is read as you iterate, so
   * stopping early skips the rest. Merged recordings follow one another.
   *
   * @example
   * openProfile("perf.data").samples().filter((sample) => sample.stack.length > 20).take(3).toArray()
   */
  samples(options: SampleOptions = {}): IteratorObject<Sample> {
    return partsWithEvent(this.#session.parts, options).values().flatMap((part) => samplesOf(part, options));
  }

  /**
   * Yields each distinct stack with its sample count. Pass the result to `toFolded`, `toPprof`,
   * `toFlameGraph`, `toFlameSvg`, `toFirefox` or `toSpeedscope`.
   *
   * @example
   * toFolded(openProfile("perf.data").stacks({ inline: true }))
   */
  stacks(options: StackOptions = {}): IteratorObject<ProfileStack> {
    const { lines, inline, perThread, perSample } = options;
    const frames = inline ? "frames" : lines ? "outer-line" : "function";
    const threads = perThread || perSample ? "thread" : "names";
    return readSampleTable(this.#session, {
      ...options,
      frames,
      threads,
      times: perSample,
      onlyRecorded: !perSample,
    }).profileStacks();
  }

  /**
   * Adds up the samples by symbol, DSO, process, thread or source line. Each row has its own cost (self) and
   * its cost with callees (total). The `callers` and `callees` options list those of one function instead.
   *
   * @example
   * openProfile("perf.data").report({ callers: "malloc" }).rows
   */
  report(options: ReportOptions = {}): Report {
    return buildReport(this.#session, options);
  }

  /**
   * Adds up the samples as a tree of calls, from the outermost functions down or from the sampled ones up.
   * Small branches are folded.
   *
   * @example
   * openProfile("perf.data").callTree({ bottomUp: true, minPercent: 5 }).rows
   */
  callTree(options: CallTreeOptions = {}): CallTree {
    return buildCallTree(this.#session, options);
  }

  /**
   * Compares this profile with `baseline`: a report in which each row also has the change in its share, and
   * its time before and after. Each merged recording is one run, and times are the means of the runs.
   * Filters by pid and time apply only to this profile, because those values differ between runs.
   *
   * @example
   * openProfile("after.data").diff(openProfile("before.data")).rows.slice(0, 10)
   */
  diff(baseline: Profile, options: DiffOptions = {}): ReportDiff {
    if (!(baseline instanceof Profile)) {
      throw new ObjscopeError("usage", "Cannot compare with that: expected a profile");
    }
    return diffSessions(this.#session, baseline.#session, options);
  }

  /**
   * A function's source lines, instructions and loops with their samples; without a name, the hottest function's.
   * A call also has the samples below it. A sample tends to land just after the slow instruction.
   *
   * @example
   * openProfile("perf.data").annotate().functions[0].lines.filter((line) => line.samples > 0)
   */
  annotate(name?: string, options: AnnotateOptions = {}): Annotation {
    return annotate(this.#session, name, options);
  }

  /**
   * Explains why samples lack a name or callers. Each cause comes with the paths that were tried and how to
   * fix it.
   *
   * @example
   * openProfile("perf.data").why().causes
   */
  why(filter: SampleFilter = {}): MissReport {
    return explainMisses(this.#session, readSampleTable(this.#session, { ...filter, onlyRecorded: true }));
  }

  /**
   * The reasons not to take the profile at face value: names from unverified files, stacks that are mostly broken
   * or cut, and lost samples. An ordinary recording has none. `why` has the details and the fixes.
   *
   * @example
   * openProfile("perf.data").doubts().map(({ message }) => message)
   */
  doubts(filter: SampleFilter = {}): Doubt[] {
    const parts = partsWithEvent(this.#session.parts, filter);
    const isSurveyed = parts.every(({ survey }) =>
      survey?.isComplete && survey.filter === filterText(filter)
    );
    if (!isSurveyed) readSampleTable(this.#session, filter);
    return doubtsOf(parts);
  }

  /** Like `doubts()`, for just the samples that the latest call read. It does not read the recording again. */
  get latestDoubts(): Doubt[] {
    return doubtsOf(this.#session.parts);
  }

  /** The processes that were sampled, the busiest first. */
  processes(): RecordedProcess[] {
    return this.#session.parts.flatMap(listProcesses).sort((a, b) => b.samples - a.samples);
  }

  /**
   * The address space of a recorded process, as it was when the process or the recording ended. Throws
   * `not-found` if the process was not recorded.
   *
   * @example
   * const profile = openProfile("perf.data"); profile.process(profile.processes()[0].pid).findSymbol("main")
   */
  process(pid: number): Space {
    const space = this.findProcess(pid);
    if (!space) throw new ObjscopeError("not-found", `no process ${pid} was recorded`, { path: this.path });
    return space;
  }

  /** The address space of a recorded process, as `process` gives it, or undefined if it was not recorded. */
  findProcess(pid: number): Space | undefined {
    return this.#session.parts.values().map((part) => spaceAtEnd(part, pid)).find(Boolean);
  }

  /** The recorded kernel's address space, with its modules and BPF programs. */
  kernel(): Space {
    return this.process(KERNEL_PID);
  }

  /**
   * The binaries that appear in the samples' stacks. Pass one to `fetchDebugInfo`, and later reports will use
   * the downloaded debug file.
   */
  dsos(): Dso[] {
    readSampleTable(this.#session);
    this.#session.forgetNames();
    const binaries = this.#session.parts.flatMap(({ binaries }) => [...binaries.all()]);
    return [...new Set(binaries.filter(({ isOpen }) => isOpen).map(({ dso }) => dso))];
  }

  /**
   * Writes a pack: one tar file with the recording and every file needed to symbolize it. `openProfile` opens
   * a pack on any machine.
   *
   * @example
   * openProfile("perf.data").pack("profile.tar")
   */
  pack(path: string, options: PackOptions = {}): PackSummary {
    if (this.paths.length > 1) {
      throw new ObjscopeError("usage", "Cannot pack merged recordings: pack each, and merge the packs");
    }
    return writePack(this.#session.source, path, options);
  }

  static {
    printsAsSummary(this);
    sessionOf = (profile) => profile.#session;
  }

  /** A one-line summary. */
  toString(): string {
    const system = [this.arch, this.release].filter(Boolean).join(" ");
    const others = this.paths.length > 1 ? ` and ${this.paths.length - 1} more` : "";
    return `Profile ${this.path}${others}: ${
      [this.format, ...this.events, system].filter(Boolean).join(", ")
    }`;
  }

  /** @internal */
  toJSON(): unknown {
    const { path, format, events, hostname, release, arch, commandLine } = this;
    return { path, format, events, hostname, release, arch, commandLine };
  }
}
