import type { Location } from "../../dso/location.ts";
import { IS_RETURN } from "../../recording/stream/events.ts";
import type { SampleFilter } from "../model/filter.ts";
import { Replay } from "../replay/replay.ts";
import type { Session } from "../replay/session.ts";
import type { Sites } from "../model/sites.ts";
import { sourceFramesOf } from "../model/source_frames.ts";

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
  /** Innermost first, with run-time addresses. The first is where the sample was taken. */
  readonly stack: readonly Location[];
}

export function* samplesOf(session: Session, options: SampleOptions): Generator<Sample> {
  const { sites, recording: { facts: { counters } } } = session;
  const replay = new Replay(session, options, { bySite: true, onlyCounts: false });
  const wantsFrames = options.lines || options.inline;
  // A site is mostly met at the same address again, and its record then serves again.
  const recent = new Map<number, { high: number; low: number; location: Location }>();
  for (let sample; (sample = replay.next());) {
    const stack: Location[] = [];
    for (let index = 0; index < sample.depth; index++) {
      const site = replay.steps[index];
      const low = sample.addresses[2 * index];
      const high = sample.addresses[2 * index + 1];
      let known = recent.get(site);
      if (known === undefined || known.low !== low || known.high !== high) {
        const frames = known?.location.frames ??
          (wantsFrames && sourceFramesOf(sites, [site]).get(site) || []);
        const isReturn = (sample.flags[index] & IS_RETURN) !== 0;
        recent.set(
          site,
          known = { high, low, location: locationOf(sites, site, sample.address(index), isReturn, frames) },
        );
      }
      stack.push(known.location);
    }
    const { pid, tid, process, thread } = replay.task;
    const time = Number.isNaN(sample.time) ? null : sample.time;
    const cpu = sample.cpu < 0 ? null : sample.cpu;
    yield {
      event: counters[sample.counter].name,
      time,
      cpu,
      pid,
      tid,
      process,
      thread,
      period: sample.period,
      stack,
    };
  }
}

function locationOf(
  sites: Sites,
  site: number,
  address: bigint,
  isReturn: boolean,
  frames: Location["frames"],
): Location {
  const { frame, symbol, bounds, miss } = sites.routineOf(site);
  const bias = address - (isReturn ? 1n : 0n) - (sites.addresses[site] ?? 0n);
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
  };
}
