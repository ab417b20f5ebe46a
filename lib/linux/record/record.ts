import { addWarning, ObjscopeError } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { concatBytes } from "../../bytes/source.ts";
import { hostAt } from "../../host/host.ts";
import { localBuildIdCache } from "../../host/local_system.ts";
import { PerfFileWriter } from "../../recording/perf/write/file.ts";
import { threadNameRecord } from "../../recording/perf/write/records.ts";
import { HeldChild } from "../sys/child.ts";
import { pageSize, waitForInput } from "../sys/libc.ts";
import { cpuList, processOf, processTree, threadsOf } from "../sys/proc.ts";
import { RecordedBinaries } from "./binaries.ts";
import { RecordedBpfPrograms } from "./bpf_programs.ts";
import { BuildIdCacheWriter } from "./cache.ts";
import { bothClocks } from "./clock.ts";
import { RecordEvents } from "./events.ts";
import { describeKernel, processRecords } from "./existing.ts";
import { RecordedJitDumps } from "./jit_dumps.ts";
import { RecordedJitMaps } from "./jit_maps.ts";
import { planSampling, type RecordOptions } from "./options.ts";
import { commitOutput, createOutput } from "./output.ts";
import { RecordStream } from "./stream.ts";

/** What `record` wrote. */
export interface RecordResult {
  readonly path: string;
  readonly bytes: number;
  /** The event that was sampled, such as `cycles` or `cpu-clock:u`. */
  readonly event: string;
  readonly samples: number;
  /** Samples that the kernel dropped because they were not read in time. */
  readonly lostSamples: number;
  /** The command's exit code, or 128 plus the signal that ended it. Null for a `pid`. */
  readonly exitStatus: number | null;
  /** Where the recording that was at `path` is now, or null. */
  readonly previous: string | null;
  readonly warnings: readonly string[];
}

/** How long a stop, or the command's end, may go unnoticed. */
const WAIT_MS = 100;
/** A command that got Ctrl-C too has this long to end by itself. */
const GRACE_MS = 1000;

/**
 * Profiles a command or a running process into a perf.data file. Its threads and child processes are sampled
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
  using output = createOutput(options.output ?? "perf.data");
  await using child = plan.startsAtExec ? await HeldChild.start(options.command!) : undefined;
  const processes = child ? [child.pid] : runningTree(options.pid!);
  using events = RecordEvents.open(plan, processes.flatMap(threadsOf), warnings);
  const cacheRoot = options.buildIdCache ?? localBuildIdCache();
  const cache = cacheRoot ? new BuildIdCacheWriter(cacheRoot, warn) : undefined;
  const binaries = new RecordedBinaries(cache, warn);
  const writer = new PerfFileWriter(output, events.attribute);
  using jitMaps = new RecordedJitMaps(warn);
  using jitDumps = new RecordedJitDumps(warn);
  const stream = new RecordStream(events, writer, binaries, jitMaps, jitDumps);
  try {
    const kernelIds = events.name.endsWith(":u") ? [] : addKernel(stream, cache, warn);
    options.onStart?.(events.name);
    if (child) {
      // Samples begin within the exec, before the kernel tells the new name.
      stream.addSideRecords(threadNameRecord(child.pid, child.pid, "objscope-exec"));
      if (!options.signal?.aborted) child.release();
    } else {
      events.control("enable");
      for (const pid of processes) {
        stream.addSideRecords(concatBytes(processRecords(pid, plan.callGraph === "dwarf")));
      }
    }
    await sampleUntilStopped(stream, child, options);
    events[Symbol.dispose]();
    const { records, identities } = await binaries.finish((bytes, offset) => output.write(bytes, offset));
    writer.finish({
      buildIdRecords: [...kernelIds, ...records],
      kept: { identities, jitMaps: jitMaps.finish(), jitDumps: jitDumps.finish() },
      otherFeatures: stream.bpfPrograms?.features(),
      clocks: bothClocks(),
      hostname: Deno.hostname(),
      release: Deno.osRelease(),
      arch: Deno.build.arch,
      cpus: { possible: cpuList("possible").at(-1)! + 1, online: cpuList("online").length },
      commandLine: [
        "objscope",
        "record",
        ...child ? ["--", ...options.command!] : ["--pid", `${options.pid}`],
      ],
      eventName: events.name,
      sampleTimes: [stream.firstTime, stream.lastTime],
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
      event: events.name,
      samples,
      lostSamples,
      exitStatus,
      previous,
      warnings,
    };
  } finally {
    await cache?.idle();
  }
}

function runningTree(id: number): number[] {
  const pid = processOf(id);
  if (!pid) throw new ObjscopeError("not-found", `no process has the id ${id}`);
  return processTree(pid);
}

/** Returns the build-id records of the kernel and its modules. */
function addKernel(
  stream: RecordStream,
  cache: BuildIdCacheWriter | undefined,
  warn: (message: string) => void,
): Uint8Array[] {
  const kernel = describeKernel(hostAt());
  if (!kernel) {
    warn("kernel samples will have no names: /proc/kallsyms shows no addresses (see kernel.kptr_restrict)");
    return [];
  }
  stream.writer.append(concatBytes(kernel.records));
  stream.bpfPrograms = new RecordedBpfPrograms(kernel.ranges);
  if (kernel.buildId) cache?.addBytes("[kernel.kallsyms]", kernel.buildId, "kallsyms", kernel.kallsyms);
  return kernel.buildIdRecords;
}

async function sampleUntilStopped(
  stream: RecordStream,
  child: HeldChild | undefined,
  { signal, duration = Infinity }: RecordOptions,
): Promise<void> {
  const deadline = performance.now() + 1000 * duration;
  // An event hangs up when its thread, and all that this started, have ended.
  for (let live = stream.events.fds; live.length > 0 && !child?.hasEnded && !signal?.aborted;) {
    const left = deadline - performance.now();
    if (left <= 0) break;
    live = await waitForInput(live, Math.ceil(Math.min(left, WAIT_MS)));
    stream.drain();
    checkInterrupt();
    // A program that maps memory in a loop must not keep us as busy as itself.
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
  stream.finish();
}
