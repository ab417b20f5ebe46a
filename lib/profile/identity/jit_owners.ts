// A JIT's file is named for a process id, and ids are used again. Only its times can tell which process wrote it.
import { unlessUnreachable } from "../../bytes/error.ts";
import { FILE_CLOCK_TICK, identityOfFile } from "../../host/file_identity.ts";
import { LiveProcess } from "../../host/process.ts";
import type { Identity, IdentityCheck } from "./check.ts";

/** A process from its fork or exec. `startedAt` is 0 if that came before the recording. */
export interface ProcessStart {
  readonly pid: number;
  readonly startedAt: number;
}

/**
 * A wrapper may write or move a map as soon as the recorder has ended, while an id is seldom used again so soon.
 * A map from these seconds gives names, with a warning.
 */
const GRACE_SECONDS = 2;

export class JitOwners {
  constructor(readonly check: IdentityCheck) {}

  /** Whether the process wrote the file at `path`. */
  identityOf(path: string, { pid, startedAt }: ProcessStart): Identity {
    const { clock, isHere } = this.check;
    const file = isHere ? identityOfFile(path) : undefined;
    if (!file) return { isConfirmed: false };
    const lives = this.check.lives.of(pid);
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
