// Whether a file on this machine is the one that a recording saw mapped, as far as its inode and times can tell.
import { type FileIdentity, hasStandInDevice, lastWriteOf } from "../../host/file_identity.ts";
import { generationOf } from "../../host/inode.ts";
import type { FileNode, MapEvent } from "../../recording/stream/events.ts";
import type { WallClock } from "./wall_clock.ts";

/** `replaced` also covers a file that was rewritten in place. `elsewhere` is another file on another device. */
export type Standing = "same" | "replaced" | "elsewhere" | "unknown";

export interface LocalFile extends FileIdentity {
  readonly path: string;
  /** The recording lists a build id for the mapping's path, which perf read when it ended. */
  readonly isListed: boolean;
  hasBuildId(): boolean;
  /** It is a program that was running until the recording ended, and the kernel lets nobody write to such a file. */
  ranToEnd(): boolean;
  /** The recording shows that a program such as `cp` ran after the mapping. */
  mayBeCopiedOver(): boolean;
}

/** Package managers give a new version a new inode, and never rewrite a file in place. */
const PACKAGED = /^\/(usr\/(?!local\/|src\/)|lib\w*\/|s?bin\/|nix\/store\/)/;
/** `perf inject --jit` writes these after the recording, and makes up mappings of them. */
const INJECTED = /\/jitted-\d+-\d+\.so$/;
/** Bounds on a mapping's time that are more seconds apart than this come from a file that was used again. */
const WIDEST_BOUNDS = 60;
/** A linker or `cp` writes a new file within this many seconds, plus one for each `BYTES_A_SECOND`. */
const WRITING_SECONDS = 1;
const BYTES_A_SECOND = 5e6;

/** Whether a path is one of those that the system's package manager owns. */
export function isPackaged(path: string): boolean {
  return PACKAGED.test(path);
}

export function standingOf(map: MapEvent, file: LocalFile, clock: WallClock): Standing {
  const node = map.node!;
  if (INJECTED.test(map.path)) return lastWriteOf(file) <= clock.ended ? "same" : "replaced";
  const isSameDevice = file.major === node.major && file.minor === node.minor;
  if (file.inode !== node.inode) {
    // overlayfs may put a layer's number in an inode number's top bits, where a double loses the rest.
    if (Number.isSafeInteger(file.inode)) return isSameDevice ? "replaced" : "elsewhere";
    return standingByTimes(map, file, clock) === "replaced" ? "replaced" : "unknown";
  }
  const byTimes = standingByTimes(map, file, clock);
  if (byTimes === "replaced" || (byTimes === "same" && (isSameDevice || hasStandInDevice(file)))) {
    return byTimes;
  }
  // File systems hand out a freed inode number again at once, and devices are numbered anew at each boot.
  const isSameInode = hasGeneration(file, node);
  if (isSameInode === false) return isSameDevice ? "replaced" : "elsewhere";
  return isSameInode && (byTimes === "same" || cameFromPackage(file)) ? "same" : "unknown";
}

/** The mappings that perf reads from /proc have no generation. */
function hasGeneration({ path }: LocalFile, { generation }: FileNode): boolean | undefined {
  const own = generation === 0 ? undefined : generationOf(path);
  return own === undefined ? undefined : own === generation;
}

function standingByTimes(map: MapEvent, file: LocalFile, clock: WallClock): Standing {
  const [earliest, latest] = [clock.earliest(map.time), clock.latest(map.time)];
  if (file.touchedAt <= earliest) return "same";
  // `cp -p` moves only the change time. But so does the hard link by which perf caches a file with a build id,
  // and the removal of that link.
  const mayBeLinked = file.isListed
    ? file.links > 1 || file.touchedAt > clock.ended || clock.began === -Infinity
    : file.hasBuildId();
  const changedAt = mayBeLinked ? lastWriteOf(file) : file.touchedAt;
  if (changedAt > latest) return "replaced";
  if (changedAt > earliest) {
    // The change may have come before or after the mapping. For a file that the recorded command made, it is
    // usually the build. For an older file, the risk of wrong names counts for more.
    return (file.createdAt ?? Infinity) < clock.began && latest - earliest < WIDEST_BOUNDS
      ? "replaced"
      : "unknown";
  }
  if (cameFromPackage(file)) return "same";
  return file.isListed && ((wasWrittenOnce(file) && !file.mayBeCopiedOver()) || file.ranToEnd())
    ? "same"
    : "unknown";
}

/** Package formats keep times in whole seconds, so a file with a finer time was put there by other means. */
function cameFromPackage({ path, writtenAt }: LocalFile): boolean {
  return isPackaged(path) && Number.isInteger(writtenAt);
}

/** `cp -p` leaves the time of another file, which is seldom just after this one's creation. */
function wasWrittenOnce({ writtenAt, createdAt, size }: LocalFile): boolean {
  const took = writtenAt - (createdAt ?? writtenAt);
  return took >= 0 && took <= WRITING_SECONDS + size / BYTES_A_SECOND;
}
