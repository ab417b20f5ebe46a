import { unlessUnreachable } from "../../bytes/error.ts";
import type { SymbolizeOptions } from "../../dso/location.ts";
import type { SearchOptions } from "../../dso/search/request.ts";
import { hostAt } from "../../host/host.ts";
import { DsoCache } from "../dso_cache.ts";
import { factsOfReported, kindOfMapping, type ReportedMapping, requestOfReported } from "../mapping_kind.ts";
import { missedLocation, type SpaceLocation } from "../records.ts";
import { Space } from "../space.ts";
import { SpaceState } from "../state.ts";
import { processSpace } from "./open_process.ts";

/**
 * The address space of a process whose mappings are reported as it runs, which still gives names after it ends.
 * Unlike a recording's samples, the addresses come without a time, so one that two binaries had gets no name.
 */
export class FollowedProcess {
  /** Every mapping of a binary that the process has had. */
  readonly #history: ReportedMapping[] = [];
  readonly #state: SpaceState;
  readonly #space: Space;
  #live?: Space;

  constructor(readonly pid: number, readonly options: SearchOptions) {
    this.#state = new SpaceState(`process ${pid}`, new DsoCache(options, hostAt(options.root)));
    this.#space = new Space(this.#state);
  }

  map(mapping: ReportedMapping): void {
    const { cache } = this.#state;
    const binary = { path: mapping.path, buildId: mapping.buildId ?? undefined };
    if (["file", "vdso"].includes(kindOfMapping(factsOfReported(mapping)))) this.#history.push(mapping);
    this.#state.map(requestOfReported(mapping, {
      file: () => cache.image({ kind: "user", ...binary }),
      vdso: () => cache.image({ kind: "vdso", ...binary }),
      jit: () => cache.image({ kind: "jit", path: `/tmp/perf-${this.pid}.map` }),
    }));
    this.#live = undefined;
  }

  isMapped(address: bigint): boolean {
    return this.#state.isMapped(address);
  }

  /** The run-time address at which a byte of the binary with this build id was mapped. */
  addressOf(buildId: string, fileOffset: bigint): bigint | undefined {
    const mapping = this.#history.find((each) =>
      each.buildId?.padEnd(buildId.length, "0") === buildId && each.fileOffset <= fileOffset &&
      fileOffset - each.fileOffset < each.end - each.start
    );
    return mapping && mapping.start + fileOffset - mapping.fileOffset;
  }

  symbolize(address: bigint, options: SymbolizeOptions, isRunning: boolean): SpaceLocation {
    const [first, ...later] = this.#history.filter(({ start, end }) => start <= address && address < end);
    const other = later.find(({ path, buildId }) => path !== first.path || buildId !== first.buildId);
    if (other) {
      const explanation = `both ${first.path} and ${other.path} were at this address during the trace`;
      return missedLocation(address, undefined, { reason: "binary-changed", explanation });
    }
    // While the process runs, /proc gives the mapped files themselves, even if deleted or in a container.
    const live = isRunning
      ? unlessUnreachable(() =>
        (this.#live ??= processSpace(this.pid, this.options)).symbolize(address, options)
      )
      : undefined;
    return live?.symbol ? live : this.#space.symbolize(address, options);
  }
}
