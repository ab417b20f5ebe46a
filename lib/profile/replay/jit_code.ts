import { addWarning, ObjscopeError } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import type { ByteSource } from "../../bytes/source.ts";
import { type JitCode, JitDump } from "../../recording/jitdump.ts";
import type { Binaries } from "./binaries.ts";
import type { Binary } from "./binary.ts";

const PAGE_BITS = 12n;

interface Placed {
  readonly code: JitCode;
  readonly time: number;
}

/** Which JIT function was at an address at a time. Runtimes free code and use its addresses again. */
export class JitTimeline {
  /** When each function arrived, in order. */
  readonly times: number[];
  readonly #pages = new Map<bigint, Placed[]>();

  /** Without `timeOf` the two clocks cannot be compared, and all of the code is taken to be there at once. */
  constructor(readonly dump: JitDump, readonly timeOf: ((time: bigint) => number) | undefined) {
    const placed = dump.code.map((code) => ({ code, time: timeOf?.(code.time) ?? -Infinity }));
    if (timeOf) placed.sort((a, b) => a.time - b.time);
    this.times = timeOf ? placed.map(({ time }) => time) : [];
    const pageCount = dump.code.reduce((sum, { size }) => sum + (size >>> Number(PAGE_BITS)), 0);
    checkLimit("records", pageCount, "count of JIT pages", { path: dump.source.name });
    for (const each of placed) {
      const { start, size } = each.code;
      for (let page = start >> PAGE_BITS; page << PAGE_BITS < start + BigInt(size); page++) {
        this.#pages.getOrInsert(page, []).push(each);
      }
    }
  }

  /** "ambiguous" when several functions had the address and nothing tells which one was running. */
  find(address: bigint, time: number): JitCode | "ambiguous" | undefined {
    const covers = ({ code }: Placed) => address >= code.start && address < code.start + BigInt(code.size);
    const page = this.#pages.get(address >> PAGE_BITS) ?? [];
    const latest = page.findLast((each) => !(each.time > time) && covers(each))?.code;
    if (this.timeOf || !latest) return latest;
    return page.some((each) => covers(each) && each.code.name !== latest.name) ? "ambiguous" : latest;
  }
}

/** A process's jitdump. `binary` has all of its functions, whatever their time, for lookups by name. */
export interface JitSource {
  readonly timeline: JitTimeline;
  readonly binary: Binary;
}

/** The jitdump files of a recording, each read once. */
export class JitSources {
  readonly #byPath = new Map<string, JitSource | undefined>();

  constructor(readonly binaries: Binaries) {}

  /** Undefined, with a warning, if the file cannot be read. */
  at(path: string): JitSource | undefined {
    return this.#byPath.getOrInsertComputed(path, () => {
      try {
        return this.#read(path);
      } catch (error) {
        if (!(error instanceof ObjscopeError)) throw error;
        addWarning(this.binaries.facts.warnings, `a jitdump is not used: ${error.message}`);
      }
    });
  }

  *files(): Generator<[string, ByteSource]> {
    for (const [path, source] of this.#byPath) if (source) yield [path, source.timeline.dump.source];
  }

  #read(path: string): JitSource {
    const { host, facts } = this.binaries;
    const dump = new JitDump(host.open(path), facts.warnings);
    const nanoseconds = facts.hasMonotonicClock ? (time: bigint) => Number(time) / 1e9 : undefined;
    const timeOf = dump.countsCycles ? facts.timeOfCycles ?? undefined : nanoseconds;
    const symbols = dump.code.map(({ name, start, size }) => ({ name, address: start, size }));
    return {
      timeline: new JitTimeline(dump, timeOf),
      binary: this.binaries.described("jit", path, symbols, !!timeOf),
    };
  }
}
