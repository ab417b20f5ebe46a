import { addWarning } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { concatBytes } from "../../bytes/source.ts";
import { hostAt } from "../../host/host.ts";
import { localBuildIdCache } from "../../host/local_system.ts";
import { FEATURE } from "../../recording/perf/metadata.ts";
import { PerfFileWriter } from "../../recording/perf/write/file.ts";
import { snapshotRecords, threadNameRecord } from "../../recording/perf/write/records.ts";
import { tracingDataSection } from "../../recording/perf/write/tracing_data.ts";
import { WALL } from "../../recording/stream/events.ts";
import { NO_WAIT_STACKS, WALL_HELPERS } from "../../recording/wall/sources.ts";
import { HeldChild } from "../sys/child.ts";
import { pageSize, waitForInput } from "../sys/libc.ts";
import { cpuList } from "../sys/proc.ts";
import { traceHeaders } from "../sys/tracefs.ts";
import { RecordedBinaries } from "./binaries.ts";
import { RecordedBpfPrograms } from "./bpf_programs.ts";
import { BuildIdCacheWriter } from "./cache.ts";
import { bothClocks, recordClock } from "./clock.ts";
import { RecordEvents } from "./events.ts";
import { describeKernel, type KernelDescription, processRecords } from "./existing.ts";
import { RecordedJitDumps } from "./jit_dumps.ts";
import { RecordedJitMaps } from "./jit_maps.ts";
import { planSampling, type RecordOptions } from "./options.ts";
import { commitOutput, createOutput } from "./output.ts";
import { nameOf, type PlannedEvent, type SamplingPlan, snapshotAttribute } from "./plan.ts";
import { SNAPSHOT_STACK_BYTES, takeSnapshots } from "./snapshots.ts";
import { RecordStream } from "./stream.ts";
import { findTargets } from "./targets.ts";

/** What `record` wrote. */
export interface RecordResult {
  readonly path: string;
  readonly bytes: number;
  /** The event that was sampled, such as `cycles` or `cpu-clock:u`. Of several, the first. */
  readonly event: string;
  readonly events: readonly string[];
  /** The count over all events but `wall`, whose samples are made when the recording is read. */
  readonly samples: number;
  /** With `wall`, how often a thread left the CPU. Otherwise 0. */
  readonly switches: number;
  /** Samples that the kernel dropped because they were not read in time. */
  readonly lostSamples: number;
  /**
   * The command's exit code, or 128 plus the signal that ended it. Null if there was no command, or if the
   * command only set the duration and the recording was stopped before it ended.
   */
  readonly exitStatus: number | null;
  /** The new name of the recording that was at `path` before, or null if there was none. */
  readonly previous: string | null;
  readonly warnings: readonly string[];
}

/** How long a stop, or the command's end, may go unnoticed. */
const WAIT_MS = 100;
/** Ctrl-C reaches the command too. It has this long to end by itself before it is sent SIGTERM. */
const GRACE_MS = 1000;

const SNAPSHOT_EVENT = {
  name: WALL_HELPERS.start,
  attribute: snapshotAttribute(SNAPSHOT_STACK_BYTES),
  // The kernel numbers its events upward from 1, so this id cannot clash with a real one.
  ids: [1n << 52n],
};

/**
 * Profiles a command, running processes or the whole machine into a perf.data file. Its threads and child processes are sampled
 * too. If the command is still running when the recording ends, it is sent SIGTERM. Linux only.
 *
 * @example
 * const { path, samples } = await record({ command: ["gzip", "-k", "big.log"], callGraph: "fp" })
 */
export async function record(options: RecordOptions): Promise<RecordResult> {
  // Loads libc, so that another system is refused before anything else is tried.
  pageSize();
  const warnings: string[] = [];
  const warn = (message: string) => addWarning(warnings, message);
  const plan = planSampling(options ?? {}, warn);
  using output = createOutput(options.output ?? "perf.data", options.command);
  const running = plan.startsAtExec ? undefined : findTargets(options);
  await using child = options.command?.length ? await HeldChild.start(options.command) : undefined;
  using events = RecordEvents.open(plan, running?.sampled ?? [child!.pid], warnings, running?.watched);
  const planned = events.attempt.events;
  const names = [...plan.wall ? [WALL] : [], ...planned.filter(({ isHelper }) => !isHelper).map(nameOf)];
  if (plan.wall && !planned.some(({ name }) => name === WALL_HELPERS.switch)) warn(NO_WAIT_STACKS);
  const snapshotEvent = plan.wall && running ? [SNAPSHOT_EVENT] : [];
  const cacheRoot = options.buildIdCache ?? localBuildIdCache();
  const cache = cacheRoot ? new BuildIdCacheWriter(cacheRoot, warn) : undefined;
  const binaries = new RecordedBinaries(cache, warn);
  const writer = new PerfFileWriter(output, [...events.describe(), ...snapshotEvent]);
  using jitMaps = new RecordedJitMaps(warn);
  using jitDumps = new RecordedJitDumps(warn);
  const stream = new RecordStream(events, writer, binaries, jitMaps, jitDumps);
  try {
    const kernel = planned.every(({ only }) => only === "u") ? undefined : addKernel(stream, cache, warn);
    options.onStart?.(names.join(", "));
    let startedAt = 0n;
    if (running) {
      const snapshots = plan.wall ? takeSnapshots(running, kernel?.kallsyms) : [];
      startedAt = recordClock();
      events.control("enable");
      const withData = plan.callGraph === "dwarf" || Boolean(plan.dataAddresses);
      for (const pid of running.processes) stream.addSideRecords(concatBytes(processRecords(pid, withData)));
      for (const thread of snapshots) {
        writer.append(snapshotRecords(thread, SNAPSHOT_EVENT.ids[0], startedAt));
      }
    } else {
      // Sampling starts during the exec, before the kernel reports the new name. This names the thread until
      // then.
      stream.addSideRecords(threadNameRecord(child!.pid, child!.pid, "objscope-exec"));
    }
    if (!options.signal?.aborted) child?.release();
    await sampleUntilStopped(stream, child, options);
    const stoppedAt = recordClock();
    // A command that only sets the duration has not failed if it must be ended early.
    const hasStatus = !running || child?.hasEnded;
    stream.finish();
    events[Symbol.dispose]();
    const { records, identities } = await binaries.finish((bytes, offset) => output.write(bytes, offset));
    writer.finish({
      buildIdRecords: [...kernel?.buildIdRecords ?? [], ...records],
      kept: { identities, jitMaps: jitMaps.finish(), jitDumps: jitDumps.finish() },
      otherFeatures: [...stream.bpfPrograms?.features() ?? [], ...tracingFeature(planned)],
      clocks: bothClocks(),
      hostname: Deno.hostname(),
      release: Deno.osRelease(),
      arch: Deno.build.arch,
      cpus: { possible: cpuList("possible").at(-1)! + 1, online: cpuList("online").length },
      commandLine: commandLineOf(options, plan),
      // The waits that outlast the recording end with it.
      sampleTimes: plan.wall
        ? [startedAt || stream.firstTime, stoppedAt]
        : [stream.firstTime, stream.lastTime],
    });
    const previous = commitOutput(output);
    const { samples, lostSamples, lostSideRecords, wasThrottled } = stream;
    if (lostSideRecords > 0) {
      warn(`${lostSideRecords} records of mappings and forks were lost, so names may be missing`);
    }
    if (wasThrottled) warn("the kernel throttled the sampling at times: lower the frequency");
    const exitStatus = await child?.end(options.signal?.aborted ? GRACE_MS : 0) ?? null;
    return {
      path: output.path,
      bytes: writer.size,
      event: names[0],
      events: names,
      switches: stream.switches,
      samples,
      lostSamples,
      exitStatus: hasStatus ? exitStatus : null,
      previous,
      warnings,
    };
  } finally {
    await cache?.idle();
  }
}

function commandLineOf({ command, pid, tid, allCpus }: RecordOptions, { wall }: SamplingPlan): string[] {
  return [
    "objscope",
    "record",
    ...wall ? ["--wall"] : [],
    ...allCpus ? ["--all-cpus"] : [],
    ...Object.entries({ pid, tid }).flatMap(([flag, ids = []]) => `${ids}` ? [`--${flag}`, `${ids}`] : []),
    ...command?.length ? ["--", ...command] : [],
  ];
}

function tracingFeature(events: readonly PlannedEvent[]): [number, Uint8Array][] {
  const formats = events.flatMap(({ tracepoint }) => tracepoint ?? []);
  if (formats.length === 0) return [];
  return [[FEATURE.tracingData, tracingDataSection({ ...traceHeaders(), pageBytes: pageSize(), formats })]];
}

function addKernel(
  stream: RecordStream,
  cache: BuildIdCacheWriter | undefined,
  warn: (message: string) => void,
): KernelDescription | undefined {
  const kernel = describeKernel(hostAt());
  if (!kernel) {
    warn("kernel samples will have no names: /proc/kallsyms shows no addresses (see kernel.kptr_restrict)");
    return undefined;
  }
  stream.writer.append(concatBytes(kernel.records));
  stream.bpfPrograms = new RecordedBpfPrograms(kernel.ranges);
  if (kernel.buildId) cache?.addBytes("[kernel.kallsyms]", kernel.buildId, "kallsyms", kernel.kallsyms);
  return kernel;
}

async function sampleUntilStopped(
  stream: RecordStream,
  child: HeldChild | undefined,
  { signal, duration = Infinity }: RecordOptions,
): Promise<void> {
  const deadline = performance.now() + 1000 * duration;
  // An event's descriptor hangs up once its thread and all of that thread's descendants have ended.
  const samplers = new Set(stream.events.samplerFds);
  for (
    let live = stream.events.fds;
    live.some((fd) => samplers.has(fd)) && !child?.hasEnded && !signal?.aborted;
  ) {
    const left = deadline - performance.now();
    if (left <= 0) break;
    live = await waitForInput(live, Math.ceil(Math.min(left, WAIT_MS)));
    stream.drain();
    checkInterrupt();
    // Each mapping wakes us. The pause keeps a program that maps memory in a loop from making us spin too.
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
}
