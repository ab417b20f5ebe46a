import { ObjscopeError } from "../bytes/error.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import type { Dso } from "../dso/dso.ts";
import { KERNEL_PID } from "../recording/stream/events.ts";
import type { Space } from "../space/space.ts";
import { diffReports, type ReportDiff } from "./reports/diff.ts";
import type { SampleFilter } from "./model/filter.ts";
import { type PackSummary, writePack } from "./pack/writer.ts";
import { listProcesses, type RecordedProcess, spaceAtEnd } from "./reports/processes.ts";
import type { Report, ReportOptions } from "./reports/report.ts";
import { buildReport } from "./reports/builder.ts";
import { type Sample, type SampleOptions, samplesOf } from "./reports/samples.ts";
import { type ProfileSource, Session } from "./replay/session.ts";
import type { ProfileStack } from "./model/stack.ts";
import { Tally } from "./reports/tally.ts";
import { explainMisses, type MissReport } from "./reports/why.ts";

export interface StackOptions extends SampleFilter {
  /** Tell stacks apart by instruction, and give each frame its source line. */
  readonly lines?: boolean;
  /** The same, with a frame for each inlined call. */
  readonly inline?: boolean;
  /** Keep the stacks of threads that share a name apart, and give their `pid` and `tid`. */
  readonly perThread?: boolean;
}

/**
 * A recording: perf.data in any form, a hwpmc log, or a pack. It keeps no samples: each method that needs
 * them reads the recording again.
 *
 * @example
 * openProfile("perf.data").report().rows.slice(0, 10)
 */
export class Profile {
  readonly path: string;
  readonly format: "perf.data" | "hwpmc";
  /** Of the recorded system; null where the recording does not say. */
  readonly hostname: string | null;
  readonly release: string | null;
  readonly arch: string | null;
  /** The recorder's own arguments. */
  readonly commandLine: readonly string[];
  #session: Session;

  /** @internal */
  constructor(source: ProfileSource) {
    const { facts, format } = source.recording;
    this.path = source.path;
    this.format = format;
    this.hostname = facts.hostname;
    this.release = facts.release;
    this.arch = facts.arch;
    this.commandLine = facts.commandLine;
    this.#session = new Session(source);
  }

  /** The names of the recorded events, such as `cycles:u`. */
  get events(): string[] {
    return this.#session.recording.facts.counters.map(({ name }) => name);
  }

  /** Damage and losses met so far, in the recording and in the binaries that were read. */
  get warnings(): string[] {
    return this.#session.warnings;
  }

  /** The time of the first sample, in seconds on the recording's clock, or null. */
  get startTime(): number | null {
    const reader = this.#session.recording.events();
    for (let event; (event = reader.next());) {
      if (event.kind === "sample") return Number.isNaN(event.time) ? null : event.time;
    }
    return null;
  }

  /**
   * Each sample in time order, with its stack symbolized. The recording is read only as far as is asked.
   *
   * @example
   * openProfile("perf.data").samples().filter((sample) => sample.stack.length > 20).take(3).toArray()
   */
  samples(options: SampleOptions = {}): IteratorObject<Sample> {
    return samplesOf(this.#session, options);
  }

  /**
   * Each distinct stack with its count: what `toFolded`, `toPprof` and `toFlameGraph` take.
   *
   * @example
   * toFolded(openProfile("perf.data").stacks({ inline: true }))
   */
  stacks(options: StackOptions = {}): IteratorObject<ProfileStack> {
    const { lines, inline, perThread } = options;
    const grain = { owner: perThread ? "thread" : "names", bySite: Boolean(lines || inline) } as const;
    return new Tally(this.#session, options, grain).stacks(inline ? "frames" : "outer-line");
  }

  /**
   * Self and total by symbol, DSO, process, thread or source line; or the callers or callees of a function.
   *
   * @example
   * openProfile("perf.data").report({ callers: "malloc" }).rows
   */
  report(options: ReportOptions = {}): Report {
    return buildReport(this.#session, options);
  }

  /**
   * This profile's report, with how each row's share has changed since `baseline`. Pids and times differ
   * between runs, so those filters apply to this profile alone.
   *
   * @example
   * openProfile("after.data").diff(openProfile("before.data")).rows.slice(0, 10)
   */
  diff(baseline: Profile, options: ReportOptions = {}): ReportDiff {
    if (!(baseline instanceof Profile)) {
      throw new ObjscopeError("usage", "Cannot compare with that: expected a profile");
    }
    const { by, inline, callers, callees, event } = options;
    return diffReports(this.report(options), baseline.report({ by, inline, callers, callees, event }));
  }

  /**
   * Why samples have no name or no callers: each cause, with the paths that were tried and the fix.
   *
   * @example
   * openProfile("perf.data").why().causes
   */
  why(filter: SampleFilter = {}): MissReport {
    return explainMisses(this.#session, filter);
  }

  /** The processes that were sampled, the busiest first. */
  processes(): RecordedProcess[] {
    return listProcesses(this.#session);
  }

  /**
   * A recorded process's address space, as it was when the process or the recording ended.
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
    return spaceAtEnd(this.#session, pid);
  }

  /** The recorded kernel's address space, with its modules and BPF programs. */
  kernel(): Space {
    return this.process(KERNEL_PID);
  }

  /** The binaries that the samples' stacks are in. After `fetchDebugInfo` of one, later passes use the download. */
  dsos(): Dso[] {
    const { binaries } = this.#session;
    new Tally(this.#session, {}, { owner: "names", bySite: false });
    this.#session.forgetNames();
    return [...binaries.all()].filter(({ isOpen }) => isOpen).map(({ dso }) => dso);
  }

  /**
   * Writes one tar file with the recording and every file that it needs, which `openProfile` opens anywhere.
   *
   * @example
   * openProfile("perf.data").pack("profile.tar")
   */
  pack(path: string): PackSummary {
    return writePack(this.#session.source, path);
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    const system = [this.arch, this.release].filter(Boolean).join(" ");
    return `Profile ${this.path}: ${[this.format, ...this.events, system].filter(Boolean).join(", ")}`;
  }

  /** @internal */
  toJSON(): unknown {
    const { path, format, events, hostname, release, arch, commandLine } = this;
    return { path, format, events, hostname, release, arch, commandLine };
  }
}
