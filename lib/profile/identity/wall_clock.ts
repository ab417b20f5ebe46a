import { FILE_CLOCK_TICK, type FileIdentity } from "../../host/file_identity.ts";
import type { RecordingFacts } from "../../recording/stream/events.ts";

/**
 * Places a recording's times on the wall clock, to compare them with the times of files. Only some recordings
 * say how the two clocks relate. For the others, the recording's own file gives bounds: it was created before
 * the first sample, and last written after the last. A time of 0 stands for "before the recording began".
 */
export class WallClock {
  /** When the recorder began. -Infinity if the file is a copy, or its creation time is not known. */
  readonly began: number;
  /** The latest that the recorder can have ended. */
  readonly ended: number;

  constructor(readonly facts: RecordingFacts, file: FileIdentity | undefined) {
    this.ended = (file?.writtenAt ?? Infinity) + FILE_CLOCK_TICK;
    const { firstSampleTime: first, wallClockOffset } = facts;
    const createdAt = file?.createdAt ?? Infinity;
    // A copy is younger than what it records, and is written in less time than the recording took.
    const isOriginal =
      createdAt <= (first === null ? this.ended - 2 * FILE_CLOCK_TICK : this.latest(first) - FILE_CLOCK_TICK);
    this.began = isOriginal && file
      ? createdAt
      : wallClockOffset !== null && first !== null
      ? first + wallClockOffset
      : -Infinity;
  }

  earliest(time: number): number {
    const { wallClockOffset, firstSampleTime } = this.facts;
    if (wallClockOffset !== null && time > 0) return time + wallClockOffset;
    return this.began + Math.max(0, time - (firstSampleTime ?? Infinity));
  }

  latest(time: number): number {
    const { wallClockOffset, firstSampleTime, lastSampleTime } = this.facts;
    const known = time || (firstSampleTime ?? 0);
    if (known === 0) return this.ended;
    return wallClockOffset !== null
      ? known + wallClockOffset
      : this.ended - Math.max(0, (lastSampleTime ?? 0) - known);
  }
}
