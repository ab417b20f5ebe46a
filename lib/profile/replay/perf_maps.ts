// The perf maps of a recording's processes: which one is whose, and the addresses that one lists more than once.
import { orderOfKeys } from "../../bytes/tables/sort.ts";
import { demangle } from "../../demangle/demangle.ts";
import { internalsOf } from "../../dso/dso.ts";
import type { KeptJitMap } from "../../recording/stream/events.ts";
import { distance } from "../../symbol/extents.ts";
import type { SymbolList } from "../../symbol/symbol_list.ts";
import { parseJitMap } from "../../symbol/text_tables.ts";
import type { Binaries } from "./binaries.ts";
import type { Binary } from "./binary.ts";
import { type Arrival, CodeHistory } from "./code_history.ts";
import { fileInContainer } from "./containers.ts";
import type { JitSource } from "./jit_code.ts";
import { JitOwners, type ProcessStart } from "../identity/jit_owners.ts";

export class PerfMaps {
  readonly owners: JitOwners;
  readonly #keptByPid: Map<number, KeptJitMap[]>;
  readonly #kept = new Map<Binary, KeptJitMap>();
  readonly #inTemporaryFolder = new Map<string, Binary>();
  readonly #reused = new Map<Binary, JitSource>();

  constructor(readonly binaries: Binaries) {
    this.owners = new JitOwners(binaries.identity);
    this.#keptByPid = Map.groupBy(binaries.facts.kept?.jitMaps ?? [], ({ pid }) => pid);
  }

  /** The map of a process that is running at `time`: the one kept in the recording, or else the one in its /tmp. */
  of(process: ProcessStart, time: number): Binary {
    const { pid, startedAt } = process;
    const path = `/tmp/perf-${pid}.map`;
    const kept = this.#keptByPid.get(pid)?.find(({ since }) =>
      since >= startedAt - ROUNDING && !(since > time + ROUNDING)
    );
    if (!kept) {
      return this.#inTemporaryFolder.getOrInsertComputed(
        `${pid} ${startedAt}`,
        () => {
          const inContainer = fileInContainer(this.binaries, pid, (inner) => `/tmp/perf-${inner}.map`);
          return inContainer
            ? this.binaries.containerPerfMap(path, inContainer)
            : this.binaries.perfMap(path, startedAt, this.owners.identityOf(path, process));
        },
      );
    }
    const binary = this.binaries.keptPerfMap(path, kept);
    this.#kept.set(binary, kept);
    return binary;
  }

  /** The times at which one of the map's addresses may have passed to another function. */
  timesOf(map: Binary): readonly number[] {
    return this.#kept.has(map) ? this.reusedCode(map).history.times : [];
  }

  /** The map's entries that overlap another. */
  reusedCode(map: Binary): JitSource {
    return this.#reused.getOrInsertComputed(map, () => {
      const list = internalsOf(map.dso).symbolList;
      const rows = list ? overlappingRows(list) : [];
      const steps = rows.length > 0 ? growthByRow(this.#kept.get(map)) : [];
      let step = 0;
      const arrivals = rows.map((row): Arrival => {
        while (step < steps.length && steps[step].rows <= row) step++;
        const { text } = list!.name(row);
        const name = this.binaries.options.demangle === false ? text : demangle(text);
        const code = {
          name,
          start: list!.address(row),
          size: list!.sizes[row],
          time: 0n,
          codeOffset: 0,
          lineRecord: null,
          unwindRecord: null,
        };
        return {
          code,
          earliest: steps[step]?.after ?? steps.at(-1)?.by ?? -Infinity,
          latest: steps[step]?.by ?? Infinity,
        };
      });
      return { binary: map, history: new CodeHistory(arrivals) };
    });
  }
}

/** Times are kept as doubles and stored as nanoseconds, so the same time may come back a little different. */
const ROUNDING = 1e-6;

/** In the order of the file. */
function overlappingRows({ starts, sizes, count }: SymbolList): number[] {
  const rows = new Set<number>();
  let furthest = -1;
  for (const row of orderOfKeys(starts.subarray(0, 2 * count))) {
    const room = furthest < 0 ? 0 : sizes[furthest] - distance(starts, furthest, starts, row);
    if (room > 0) rows.add(furthest).add(row);
    if (sizes[row] > room) furthest = row;
  }
  return [...rows].sort((a, b) => a - b);
}

/** The steps by which a kept map grew, each with the number of entries that it had then. */
function growthByRow(kept: KeptJitMap | undefined): { after: number; by: number; rows: number }[] {
  let [start, rows] = [0, 0];
  return (kept?.growth ?? []).map(({ after, by, size }) => {
    // A line that was only partly written belongs to the step that began it.
    const end = size <= start ? start : kept!.text.indexOf(10, size - 1) + 1 || kept!.text.length;
    rows += parseJitMap(kept!.text.subarray(start, end), "", []).count;
    start = end;
    return { after, by, rows };
  });
}
