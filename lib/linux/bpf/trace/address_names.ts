import { Cursor } from "../../../bytes/cursor.ts";
import { addWarning, ObjscopeError, unlessUnreachable } from "../../../bytes/error.ts";
import type { SymbolizeOptions } from "../../../dso/location.ts";
import type { SearchOptions } from "../../../dso/search/request.ts";
import { Elf } from "../../../elf/elf.ts";
import { hostAt } from "../../../host/host.ts";
import { readSideRecord } from "../../../recording/perf/side_records.ts";
import { DsoCache } from "../../../space/dso_cache.ts";
import { openKernel } from "../../../space/kernel/open_kernel.ts";
import { openProcess } from "../../../space/process/open_process.ts";
import { missedLocation, type SpaceLocation } from "../../../space/records.ts";
import { Space } from "../../../space/space.ts";
import { EVENT_TYPE } from "../../sys/perf_event_names.ts";
import { forEachRecord } from "../../sys/perf_event_ring.ts";
import { threadsOf } from "../../sys/proc.ts";
import { RecordEvents } from "../../record/events.ts";
import type { TracedProcess } from "./traced_process.ts";

interface CodeMapping {
  readonly start: bigint;
  readonly end: bigint;
  readonly fileOffset: bigint;
  readonly path: string;
  readonly buildId: string | null;
}

/** PERF_COUNT_SW_DUMMY takes no samples, but the mappings are reported all the same. */
const NO_SAMPLES = { name: "dummy", type: EVENT_TYPE.software, config: 9n, only: "u" };
const HAS_CHILDREN = "the process started others, which were not traced: if it is a shell or a wrapper, " +
  "trace the program itself, or have the wrapper exec it";
const MOST_KNOWN = 100_000;
const KERNEL_START = 1n << 63n;

/** Names the addresses of a traced process and of the kernel. It follows the mappings, to outlast the process. */
export class AddressNames {
  /** Every mapping of code that the process had at some time. */
  readonly #mappings: CodeMapping[] = [];
  readonly #cache: DsoCache;
  readonly #followed: Space;
  readonly #known = new Map<string, SpaceLocation>();
  #events?: RecordEvents;
  #live?: Space;
  #kernel?: Space;

  constructor(readonly process: TracedProcess, readonly options: SearchOptions, readonly warnings: string[]) {
    this.#cache = new DsoCache(options, hostAt(options.root));
    this.#followed = new Space(`process ${process.pid}`, this.#cache);
  }

  /** Follows the mappings until `owner` is disposed. A trace works without, so a failure is only a warning. */
  follow(owner: DisposableStack): void {
    const { pid, running } = this.process;
    const plan = { event: NO_SAMPLES, period: 1, isFrequency: false, callGraph: undefined, stackBytes: 0 };
    try {
      this.#events = owner.use(RecordEvents.open({ ...plan, startsAtExec: !running }, threadsOf(pid), []));
      if (running) this.#events.control("enable");
      owner.defer(() => this.update());
    } catch (error) {
      if (!(error instanceof ObjscopeError)) throw error;
      addWarning(
        this.warnings,
        `code that process ${pid} maps from now on has no names once it ends: ${error.message}`,
      );
    }
    for (const mapping of running?.mappings.filter(({ permissions }) => permissions.includes("x")) ?? []) {
      const source = mapping.inode !== 0 && running!.openMapped(mapping);
      const buildId = source && unlessUnreachable(() => new Elf(source).buildId) || null;
      this.#add({ ...mapping, path: running!.innerPath(mapping), buildId });
    }
  }

  /** Takes in the kernel's reports of new mappings. The same reports show that the process has forked. */
  update(): void {
    for (const ring of this.#events?.sideRings ?? []) {
      const records = ring.take();
      forEachRecord(records, (_type, _view, offset, size) => {
        const event = readSideRecord(new Cursor(records.subarray(offset, offset + size), "little"), 0);
        if (event?.kind === "map" && event.pid === this.process.pid) this.#add(event);
        if (event?.kind === "fork" && event.pid !== this.process.pid) addWarning(this.warnings, HAS_CHILDREN);
      });
    }
  }

  symbolize(address: bigint, options: SymbolizeOptions): SpaceLocation {
    const key = `${address} ${options.returnAddress} ${options.symbolsOnly}`;
    const location = this.#known.get(key) ?? this.#locate(address, options);
    // JIT code gets its name later than its mapping.
    if (location.symbol && this.#known.size < MOST_KNOWN) this.#known.set(key, location);
    return location;
  }

  /** Where a byte of the binary with a build id was mapped. */
  addressOf(buildId: string, fileOffset: bigint): bigint | undefined {
    this.update();
    const mapping = this.#mappings.find((each) =>
      each.buildId?.padEnd(buildId.length, "0") === buildId && each.fileOffset <= fileOffset &&
      fileOffset - each.fileOffset < each.end - each.start
    );
    return mapping && mapping.start + fileOffset - mapping.fileOffset;
  }

  #locate(address: bigint, options: SymbolizeOptions): SpaceLocation {
    if (address >= KERNEL_START) {
      return (this.#kernel ??= openKernel(this.options)).symbolize(address, options);
    }
    if (!this.#followed.mappingAt(address)) this.update();
    const tenants = this.#mappings.filter(({ start, end }) => start <= address && address < end);
    const other = tenants.find(({ path, buildId }) =>
      path !== tenants[0].path || buildId !== tenants[0].buildId
    );
    if (other) {
      const explanation = `both ${tenants[0].path} and ${other.path} were at this address during the trace`;
      return missedLocation(address, undefined, { reason: "binary-changed", explanation });
    }
    // While it runs, the very files are within reach: deleted ones, and those of a container.
    const live = this.process.hasEnded
      ? undefined
      : unlessUnreachable(() =>
        (this.#live ??= openProcess(this.process.pid, this.options)).symbolize(address, options)
      );
    return live?.symbol ? live : this.#followed.symbolize(address, options);
  }

  #add(mapping: CodeMapping): void {
    const { path, buildId } = mapping;
    const isFile = /^\/[^/]/.test(path) || path === "[vdso]";
    if (isFile) this.#mappings.push(mapping);
    const image = isFile
      ? this.#cache.image({ kind: path === "[vdso]" ? "vdso" : "user", path, buildId: buildId ?? undefined })
      : this.#cache.image({ kind: "jit", path: `/tmp/perf-${this.process.pid}.map` });
    const isJit = !isFile && !/^\[(vsyscall|uprobes)/.test(path);
    this.#followed.map({
      ...mapping,
      permissions: "r-x",
      ...isFile ? { image } : isJit && { image, bias: 0n },
    });
    this.#live = undefined;
    this.#known.clear();
  }
}
