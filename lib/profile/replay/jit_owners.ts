// A JIT's file is named for a process id, and ids are used again. Only its times can tell which process wrote it.
import { unlessUnreachable } from "../../bytes/error.ts";
import { FILE_CLOCK_TICK, identityOfFile } from "../../host/file_identity.ts";
import { LiveProcess } from "../../host/process.ts";
import type { Recording } from "../../recording/stream/events.ts";
import { factsOfReported, kindOfMapping } from "../../space/mapping_kind.ts";
import type { Identity, IdentityCheck } from "./identity.ts";

/** A process from its fork or exec. `startedAt` is 0 if that came before the recording. */
export interface ProcessStart {
  readonly pid: number;
  readonly startedAt: number;
}

interface Life {
  readonly startedAt: number;
  /** Absent if it outlived the recording. */
  endedAt?: number;
  hasJitCode?: boolean;
}

/**
 * A wrapper may write or move a map as soon as the recorder has ended, while an id is seldom used again so soon.
 * A map from these seconds gives names, with a warning.
 */
const GRACE_SECONDS = 2;

export class JitOwners {
  #lives?: Map<number, Life[]>;

  constructor(readonly check: IdentityCheck) {}

  /** Whether the process wrote the file at `path`. */
  identityOf(path: string, { pid, startedAt }: ProcessStart): Identity {
    const { clock, isHere, recording } = this.check;
    const file = isHere ? identityOfFile(path) : undefined;
    if (!file) return { isConfirmed: false };
    const lives = (this.#lives ??= livesOf(recording)).get(pid) ?? [];
    const own = lives.findLast((life) => life.startedAt <= startedAt);
    const rivals = lives.filter((life) => life !== own && life.hasJitCode);
    let began = startedAt > 0 ? clock.earliest(startedAt) : -Infinity;
    let isAlive = false;
    let isNewerThanProcess;
    if (own?.endedAt !== undefined) {
      const isFollowed = rivals.some((life) => life.startedAt > startedAt);
      isNewerThanProcess =
        file.writtenAt > (isFollowed ? clock.latest(own.endedAt) : clock.ended + GRACE_SECONDS);
    } else {
      // The process that has the id now is either the recorded one or a later one.
      const presentStart = unlessUnreachable(() => new LiveProcess(pid))?.startedAt ?? NaN;
      isAlive = presentStart < clock.began;
      if (isAlive) began = presentStart - FILE_CLOCK_TICK;
      isNewerThanProcess = presentStart > clock.ended && file.writtenAt > presentStart;
    }
    const isOlderThanProcess = file.writtenAt < began - FILE_CLOCK_TICK;
    if (isOlderThanProcess || isNewerThanProcess) {
      return { isConfirmed: false, objections: { isOlderThanProcess, isNewerThanProcess } };
    }
    // A file that was created earlier may still begin with another process's entries.
    const isFresh = began > -Infinity
      ? (file.createdAt ?? 0) >= began - FILE_CLOCK_TICK
      : file.writtenAt >= clock.began && clock.began > -Infinity;
    const ended = isAlive ? Infinity : own?.endedAt === undefined ? clock.ended : clock.latest(own.endedAt);
    return { isConfirmed: isFresh && file.writtenAt <= ended && rivals.length === 0 };
  }
}

/** For each process id, the programs that ran under it, in order. */
function livesOf(recording: Recording): Map<number, Life[]> {
  const lives = new Map<number, Life[]>();
  const ofPid = (pid: number) => lives.getOrInsertComputed(pid, () => [{ startedAt: 0 }]);
  const reader = recording.events(false);
  for (let event; (event = reader.next());) {
    if (event.kind === "map") {
      if (kindOfMapping(factsOfReported(event)) === "jit") ofPid(event.pid).at(-1)!.hasJitCode = true;
    } else if (event.kind === "exit") {
      // The other threads may outlive the first.
      const life = ofPid(event.pid).at(-1)!;
      if (event.time && (event.pid === event.tid || life.endedAt !== undefined)) life.endedAt = event.time;
    } else if (
      (event.kind === "fork" ? event.pid === event.tid : event.kind === "name" && event.isExec) &&
      "time" in event && event.time
    ) {
      ofPid(event.pid).at(-1)!.endedAt ??= event.time;
      ofPid(event.pid).push({ startedAt: event.time });
    }
  }
  return lives;
}
