import { Cursor } from "../../../bytes/cursor.ts";
import { addWarning, ObjscopeError, unlessUnreachable } from "../../../bytes/error.ts";
import type { SymbolizeOptions } from "../../../dso/location.ts";
import { Elf } from "../../../elf/elf.ts";
import { readSideRecord } from "../../../recording/perf/side_records.ts";
import { openKernel } from "../../../space/kernel/open_kernel.ts";
import type { ReportedMapping } from "../../../space/mapping_kind.ts";
import { FollowedProcess } from "../../../space/process/followed.ts";
import { missedLocation, type SpaceLocation } from "../../../space/records.ts";
import type { Space } from "../../../space/space.ts";
import { EVENT_TYPE } from "../../sys/perf_event_names.ts";
import { forEachRecord } from "../../sys/perf_event_ring.ts";
import { threadsOf } from "../../sys/proc.ts";
import { RecordEvents } from "../../record/events.ts";
import type { BpfTraceOptions } from "../options.ts";
import type { TracedProcess } from "./traced_process.ts";

/** PERF_COUNT_SW_DUMMY takes no samples, but the mappings are reported all the same. */
const NO_SAMPLES = { name: "dummy", type: EVENT_TYPE.software, config: 9n, only: "u" };
const HAS_CHILDREN = "the process started others, which were not traced: if it is a shell or a wrapper, " +
  "trace the program itself, or have the wrapper exec it";
const MOST_KNOWN = 100_000;
const KERNEL_START = 1n << 63n;

/** Names the addresses of a traced process and of the kernel, from the mappings that perf_event reports. */
export class AddressNames {
  /** With the option `children`, what to warn of once the process has started another. */
  readonly childWarnings: string[] = [];
  /** The mappings that descendants made themselves. A space is made of them only when an address needs it. */
  readonly #children = new Map<number, { mappings: ReportedMapping[]; followed?: FollowedProcess }>();
  readonly #followed: FollowedProcess;
  readonly #known = new Map<string, SpaceLocation>();
  #events?: RecordEvents;
  #kernel?: Space;

  constructor(
    readonly process: TracedProcess,
    readonly options: BpfTraceOptions,
    readonly warnings: string[],
  ) {
    this.#followed = new FollowedProcess(process.pid, options);
  }

  /** Follows the mappings until `owner` is disposed. The trace can do without them, so a failure is only a warning. */
  follow(owner: DisposableStack): void {
    const { pid, running } = this.process;
    const plan = { events: [NO_SAMPLES], period: 1, isFrequency: false, callGraph: undefined, stackBytes: 0 };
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
      this.#add({ ...mapping, path: running!.innerPath(mapping), buildId, isExecutable: true });
    }
  }

  /** Takes in the kernel's reports of new mappings. The same reports show that the process has forked. */
  update(): void {
    for (const ring of this.#events?.sideRings ?? []) {
      const records = ring.take();
      forEachRecord(records, (_type, _view, offset, size) => {
        const event = readSideRecord(new Cursor(records.subarray(offset, offset + size), "little"), 0);
        if (event?.kind === "map" && event.pid === this.process.pid) this.#add(event);
        else if (event?.kind === "map" && this.options.children) this.#addToChild(event.pid, event);
        if (event?.kind !== "fork" || event.pid === this.process.pid) return;
        for (const warning of this.options.children ? this.childWarnings : [HAS_CHILDREN]) {
          addWarning(this.warnings, warning);
        }
      });
    }
  }

  symbolize(address: bigint, options: SymbolizeOptions): SpaceLocation {
    const key = `${address} ${options.returnAddress} ${options.symbolsOnly}`;
    const location = this.#known.get(key) ?? this.#locate(address, options);
    // Misses are not cached: a JIT may list a function some time after it has mapped the code.
    if (location.symbol && this.#known.size < MOST_KNOWN) this.#known.set(key, location);
    return location;
  }

  /** Where a byte of the binary with a build id was mapped. */
  addressOf(buildId: string, fileOffset: bigint): bigint | undefined {
    this.update();
    return this.#followed.addressOf(buildId, fileOffset);
  }

  #locate(address: bigint, options: SymbolizeOptions): SpaceLocation {
    if (address >= KERNEL_START) {
      return (this.#kernel ??= openKernel(this.options)).symbolize(address, options);
    }
    if (!this.#followed.isMapped(address)) this.update();
    const own = this.#followed.symbolize(address, options, !this.process.hasEnded);
    // An address comes without its process, so all that had it mapped must agree on what it is.
    const inChildren = [...this.#children].flatMap(([pid, child]) => {
      if (!child.mappings.some(({ start, end }) => start <= address && address < end)) return [];
      if (!child.followed) {
        child.followed = new FollowedProcess(pid, this.options);
        for (const mapping of child.mappings) child.followed.map(mapping);
      }
      return [child.followed.symbolize(address, options, false)];
    });
    const [first = own, ...others] = this.#followed.isMapped(address) ? [own, ...inChildren] : inChildren;
    const other = others.find(({ dso, symbol }) =>
      dso !== first.dso || symbol?.address !== first.symbol?.address
    );
    if (!other) return first;
    const explanation =
      `the traced processes had different code at this address, of ${first.dso} and ${other.dso}`;
    return missedLocation(address, undefined, { reason: "binary-changed", explanation });
  }

  #addToChild(pid: number, mapping: ReportedMapping): void {
    const child = this.#children.get(pid) ?? this.#children.set(pid, { mappings: [] }).get(pid)!;
    child.mappings.push(mapping);
    child.followed?.map(mapping);
    this.#known.clear();
  }

  #add(mapping: ReportedMapping): void {
    this.#followed.map(mapping);
    this.#known.clear();
  }
}
