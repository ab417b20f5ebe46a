import { addWarning, ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { type ByteSource, memorySource } from "../../bytes/source.ts";
import { refusalOf } from "../../dso/trust.ts";
import { JitDump } from "../../recording/jitdump.ts";
import type { Binaries } from "./binaries.ts";
import type { Binary } from "./binary.ts";
import { type Arrival, CodeHistory } from "./code_history.ts";
import { fileInContainer } from "./containers.ts";
import type { ProcessStart } from "../identity/jit_owners.ts";
import { PerfMaps } from "./perf_maps.ts";

/** A process's JIT code. `binary` has all of its functions, whatever their time, for lookups by name. */
export interface JitSource {
  readonly history: CodeHistory;
  readonly binary: Binary;
  /** Absent for a perf map. */
  readonly dump?: JitDump;
}

/** Without `timeOf` the two clocks cannot be compared, so each function may have arrived at any time. */
export function arrivalsOf(dump: JitDump, timeOf: ((time: bigint) => number) | undefined): Arrival[] {
  if (!timeOf) return dump.code.map((code) => ({ code, earliest: -Infinity, latest: Infinity }));
  return dump.code.map((code) => {
    const time = timeOf(code.time);
    return { code, earliest: time, latest: time };
  }).sort((a, b) => a.earliest - b.earliest);
}

/** The jitdump files and perf maps of a recording, each read once. */
export class JitSources {
  readonly perfMaps: PerfMaps;
  readonly #byPath = new Map<string, JitSource | undefined>();
  /** The paths of the jitdumps that are in the recording itself. */
  readonly #kept = new Set<string>();

  constructor(readonly binaries: Binaries) {
    this.perfMaps = new PerfMaps(binaries);
  }

  /** Undefined, with a warning, if the file cannot be read. */
  at(path: string, writer: ProcessStart): JitSource | undefined {
    const { facts, host, packed } = this.binaries;
    // Each container has its own /tmp/jit-1.dump.
    const ownPath = `/proc/${writer.pid}/root${path}`;
    const inContainer = this.#byPath.getOrInsertComputed(ownPath, () => {
      const kept = facts.kept?.jitDumps.findLast((each) => each.pid === writer.pid && each.path === path);
      const source = kept
        ? memorySource(kept.bytes, path)
        : packed
        ? unlessUnreachable(() => host.open(ownPath))
        : fileInContainer(this.binaries, writer.pid, () => path);
      if (kept) this.#kept.add(ownPath);
      return source && this.#tryReading(path, () => source);
    });
    if (inContainer) return inContainer;
    const refusal = refusalOf(this.perfMaps.owners.identityOf(path, writer).objections ?? {});
    if (refusal) return void addWarning(facts.warnings, `the jitdump ${path} is not used: ${refusal}`);
    return this.#byPath.getOrInsertComputed(path, () => this.#tryReading(path, () => host.open(path)));
  }

  *files(): Generator<[string, ByteSource]> {
    for (const [path, source] of this.#byPath) {
      if (source && !this.#kept.has(path)) yield [path, source.dump!.source];
    }
  }

  #tryReading(path: string, open: () => ByteSource): JitSource | undefined {
    try {
      return this.#read(path, open());
    } catch (error) {
      if (!(error instanceof ObjscopeError)) throw error;
      addWarning(this.binaries.facts.warnings, `a jitdump is not used: ${error.message}`);
    }
  }

  #read(path: string, source: ByteSource): JitSource {
    const { facts } = this.binaries;
    const dump = new JitDump(source, facts.warnings);
    const nanoseconds = facts.hasMonotonicClock ? (time: bigint) => Number(time) / 1e9 : undefined;
    const timeOf = dump.countsCycles ? facts.timeOfCycles ?? undefined : nanoseconds;
    const symbols = dump.code.map(({ name, start, size }) => ({ name, address: start, size }));
    return {
      dump,
      history: new CodeHistory(arrivalsOf(dump, timeOf)),
      binary: this.binaries.described("jit", path, symbols, !!timeOf),
    };
  }
}
