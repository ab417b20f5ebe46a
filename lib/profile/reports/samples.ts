import type { Location } from "../../dso/location.ts";
import { IS_RETURN, MODE, MODE_MASK, WALL } from "../../recording/stream/events.ts";
import { type TraceValue, traceValue } from "../../recording/stream/trace_fields.ts";
import { fileOffsetAt, knownLinkAddress, type SpaceLocation } from "../../space/records.ts";
import { Space } from "../../space/space.ts";
import type { SpaceState } from "../../space/state.ts";
import type { SampleFilter } from "../model/filter.ts";
import { Replay } from "../replay/replay.ts";
import type { Session } from "../replay/session.ts";
import type { Sites } from "../model/sites.ts";
import { sourceFramesOf } from "../model/source_frames.ts";
import { THREAD_STATES, type ThreadState } from "../model/thread_state.ts";

export interface SampleOptions extends SampleFilter {
  /** Fill in each location's `frames`: source lines and inlined calls. This reads DWARF. */
  readonly lines?: boolean;
  /** Has the same effect as `lines`. `stacks` and `report` know the option by this name. */
  readonly inline?: boolean;
}

export interface Sample {
  readonly event: string;
  /** Seconds on the recording's clock. */
  readonly time: number | null;
  readonly cpu: number | null;
  readonly pid: number;
  readonly tid: number;
  readonly process: string;
  readonly thread: string;
  /** How much of the event the sample stands for: cycles, nanoseconds, faults. */
  readonly period: number;
  /** Only for `wall`: what the thread was doing in the `period` nanoseconds before `time`. */
  readonly state?: ThreadState;
  /** Only for a tracepoint: its fields by name. */
  readonly fields?: Readonly<Record<string, TraceValue>>;
  /** Only if data addresses were recorded and the event has one: the address that was touched, and what is there. */
  readonly data?: SpaceLocation;
  /** Innermost first, with run-time addresses. The first is where the sample was taken. */
  readonly stack: readonly SpaceLocation[];
}

/** Where in its binary a site is. */
type Place = Pick<SpaceLocation, "linkAddress" | "fileOffset">;

const NO_PLACE: Place = { linkAddress: null, fileOffset: null };

/** The last location made for a site, and the two words of its run-time address. */
interface Recent {
  readonly high: number;
  readonly low: number;
  readonly place: Place;
  readonly location: SpaceLocation;
}

export function* samplesOf(session: Session, options: SampleOptions): Generator<Sample> {
  const { sites, recording: { facts: { counters } } } = session;
  const replay = new Replay(session, options, { bySite: true, onlyCounts: false, onlyRecorded: true });
  const littleEndian = session.recording.byteOrder === "little";
  const wantsFrames = options.lines || options.inline;
  // A site usually recurs at the same run-time address, and then its location is reused.
  const recent = new Map<number, Recent>();
  for (let sample; (sample = replay.next());) {
    const stack: SpaceLocation[] = [];
    for (let index = 0; index < sample.depth; index++) {
      const site = replay.steps[index];
      const low = sample.addresses[2 * index];
      const high = sample.addresses[2 * index + 1];
      let known = recent.get(site);
      if (known === undefined || known.low !== low || known.high !== high) {
        const frames = known?.location.frames ??
          (wantsFrames && sourceFramesOf(sites, [site]).get(site) || []);
        const isReturn = (sample.flags[index] & IS_RETURN) !== 0;
        const address = sample.task ? sites.addresses[site] ?? 0n : sample.address(index);
        const space = (sample.flags[index] & MODE_MASK) === MODE.kernel
          ? replay.state.kernel.space
          : replay.process.space;
        const place = known?.place ?? placeOf(sites, site, space, isReturn ? address - 1n : address);
        const location = locationOf(sites, site, address, isReturn, frames, place);
        recent.set(site, known = { high, low, place, location });
      }
      stack.push(known.location);
    }
    const { pid, tid, process, thread } = replay.task;
    const time = Number.isNaN(sample.time) ? null : sample.time;
    const cpu = sample.cpu < 0 ? null : sample.cpu;
    const { name: event, fields } = counters[sample.counter];
    const dataAddress = sample.dataAddressAt && sample.view.getBigUint64(sample.dataAddressAt, littleEndian);
    yield {
      event,
      time,
      cpu,
      pid,
      tid,
      process,
      thread,
      period: sample.period,
      ...event === WALL && { state: THREAD_STATES[replay.threadState] },
      ...fields &&
        {
          fields: Object.fromEntries(
            fields.map((field) => [field.name, traceValue(sample, field, littleEndian)]),
          ),
        },
      ...dataAddress ? { data: dataAt(replay, dataAddress) } : {},
      stack,
    };
  }
}

function dataAt({ state, process }: Replay, address: bigint): SpaceLocation {
  const { space } = address >> 63n ? state.kernel : process;
  return new Space(space).symbolize(address, { symbolsOnly: true });
}

function placeOf(sites: Sites, site: number, space: SpaceState, address: bigint): Place {
  // Such a site stands for many addresses, none of which is in a loaded part of a binary.
  if (sites.addresses[site] === null) return NO_PLACE;
  const { area, region } = space.find(address);
  if (!area || !region) return NO_PLACE;
  // perf reports an offset for anonymous memory too, but there is no file for it to be in.
  const isInFile = sites.routineOf(site).frame.kind !== "jit";
  return {
    linkAddress: knownLinkAddress(region, address),
    fileOffset: isInFile ? fileOffsetAt(area, address) : null,
  };
}

function locationOf(
  sites: Sites,
  site: number,
  address: bigint,
  isReturn: boolean,
  frames: Location["frames"],
  { linkAddress, fileOffset }: Place,
): SpaceLocation {
  const { frame, symbol, bounds, miss } = sites.routineOf(site);
  // A return address's site is the last byte of the call.
  const pastSite = isReturn ? 1n : 0n;
  const bias = address - pastSite - (sites.addresses[site] ?? 0n);
  const moved = <T extends { address: bigint; end: bigint }>(range: T) => (
    { ...range, address: range.address + bias, end: range.end + bias }
  );
  return {
    address,
    dso: frame.dso === "[unknown]" ? null : frame.dso,
    symbol: symbol && moved(symbol),
    offset: frame.address === null ? null : Number(address - bias - frame.address),
    frames,
    trust: frame.trust,
    ...miss && { reason: miss.reason, explanation: miss.explanation },
    ...bounds && { bounds: moved(bounds) },
    linkAddress: linkAddress === null ? null : linkAddress + pastSite,
    fileOffset: fileOffset === null ? null : fileOffset + pastSite,
  };
}
