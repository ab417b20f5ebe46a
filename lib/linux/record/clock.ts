import { CLOCK_MONOTONIC } from "../../recording/perf/attributes.ts";
import { syscall } from "../sys/libc.ts";

const CLOCK_REALTIME = 0;

function nanosecondsOf(clock: number): bigint {
  const time = new BigInt64Array(2);
  syscall("clock_gettime", clock, new Uint8Array(time.buffer));
  return time[0] * 1_000_000_000n + time[1];
}

/** This moment in nanoseconds, by the wall clock and by the clock of our records. */
export function bothClocks(): [wall: bigint, monotonic: bigint] {
  return [nanosecondsOf(CLOCK_REALTIME), nanosecondsOf(CLOCK_MONOTONIC)];
}

/** In nanoseconds, by the clock of our records. */
export function recordClock(): bigint {
  return nanosecondsOf(CLOCK_MONOTONIC);
}

/** In seconds, by the clock of our records. */
export function recordTimeNow(): number {
  return Number(recordClock()) / 1e9;
}

/** Converts a record's time to seconds since 1970, so that it can be compared with a file's times. */
export function wallTimeOf(recordTime: number): number {
  const [wall, monotonic] = bothClocks();
  return recordTime + Number(wall - monotonic) / 1e9;
}
