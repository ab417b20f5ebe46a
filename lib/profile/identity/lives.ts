import type { MapEvent, Recording } from "../../recording/stream/events.ts";
import { factsOfReported, kindOfMapping } from "../../space/mapping_kind.ts";

/** One program's time under a process id: from a fork or an exec to the next, or to the exit. */
export interface Life {
  /** 0 if it began before the recording. */
  readonly startedAt: number;
  /** Absent if it outlived the recording. */
  endedAt?: number;
  /** The path of the first file that it mapped, which is its program. */
  program?: string;
  hasJitCode?: boolean;
}

/** A process is still sampled for a moment after its exit is recorded. */
const EXIT_SECONDS = 0.05;
const COPIER = /^(cp|scp|rsync|tar|touch)$/;

/** When the processes of a recording began and ended. Finding that out takes a pass over the recording. */
export class Lives {
  readonly #byPid = new Map<number, Life[]>();
  #lastExit = 0;
  /** When the last program started that can overwrite a file and set its time. */
  lastCopyAt = -Infinity;

  constructor(recording: Recording) {
    const reader = recording.events(false);
    for (let event; (event = reader.next());) {
      if (event.kind === "map") {
        const life = this.of(event.pid).at(-1)!;
        const kind = kindOfMapping(factsOfReported(event));
        if (kind === "jit") life.hasJitCode = true;
        if (kind === "file") life.program ??= event.path;
      } else if (event.kind === "exit" && event.time) {
        // The other threads may outlive the first.
        const life = this.of(event.pid).at(-1)!;
        if (event.pid === event.tid || life.endedAt !== undefined) this.#lastExit = life.endedAt = event.time;
      } else if (
        (event.kind === "fork" && event.pid === event.tid) || (event.kind === "name" && event.isExec)
      ) {
        if (!event.time) continue;
        if (event.kind === "name" && COPIER.test(event.name)) this.lastCopyAt = event.time;
        this.of(event.pid).at(-1)!.endedAt ??= event.time;
        this.of(event.pid).push({ startedAt: event.time });
      }
    }
  }

  /** In order. The first is from before the recording, and may stand for no process. */
  of(pid: number): Life[] {
    return this.#byPid.getOrInsertComputed(pid, () => [{ startedAt: 0 }]);
  }

  /** Whether the mapped file is the program of a process that ran until the recording ended. */
  runsToEnd({ pid, time, path }: MapEvent, lastSampleTime: number | null): boolean {
    const life = this.of(pid).findLast(({ startedAt }) => startedAt <= time);
    const endedAt = life?.endedAt ?? Infinity;
    return life?.program === path &&
      endedAt >= Math.max(this.#lastExit, (lastSampleTime ?? Infinity) - EXIT_SECONDS);
  }
}
