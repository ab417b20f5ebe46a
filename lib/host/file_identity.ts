import { unlessUnreachable } from "../bytes/error.ts";
import { readText } from "./file.ts";
import { changeTimeOf } from "./inode.ts";

/** The kernel stamps files with a coarse clock, so a file's time can be off by this many seconds. */
export const FILE_CLOCK_TICK = 0.02;

/** What the file system knows of a file. Times are seconds since 1970. */
export interface FileIdentity {
  readonly major: number;
  readonly minor: number;
  readonly inode: number;
  readonly size: number;
  readonly createdAt: number | null;
  readonly writtenAt: number;
  /** The change time, which no program can set. Renaming or linking the file moves it too. */
  readonly touchedAt: number;
  /** How many names the file has. */
  readonly links: number;
  /** The id of the user who owns it. */
  readonly owner: number | null;
}

/** Undefined unless the path leads to a regular file. */
export function identityOfFile(path: string): FileIdentity | undefined {
  let info;
  try {
    info = Deno.statSync(path);
  } catch {
    return undefined;
  }
  if (!info.isFile) return undefined;
  const seconds = (time: Date | null) => (time?.getTime() ?? 0) / 1000;
  let touchedAt: number | undefined;
  return {
    // The layout of Linux's dev_t, as far as 32 bits hold it.
    major: info.dev >>> 8 & 0xfff,
    minor: info.dev & 0xff | info.dev >>> 12 & 0xfff00,
    inode: info.ino ?? 0,
    size: info.size,
    createdAt: seconds(info.birthtime) || null,
    writtenAt: seconds(info.mtime),
    get touchedAt(): number {
      // Deno gives the change time in whole seconds. If the exact time is not to be had, it is rounded up, so
      // that a change is never dated too early.
      return touchedAt ??= changeTimeOf(path) ?? seconds(info.ctime) + 1;
    },
    links: info.nlink ?? 1,
    owner: info.uid,
  };
}

/**
 * When the file last got new content, as far as is known. A program can set the modification time to the
 * future, so that time is capped at the change time.
 */
export function lastWriteOf({ writtenAt, touchedAt, createdAt }: FileIdentity): number {
  return Math.max(Math.min(writtenAt, touchedAt), createdAt ?? 0);
}

/**
 * Whether the file's device number cannot be compared with a mapping's. On overlayfs and btrfs, stat(2)
 * reports a different device than the kernel does for a mapping of the same file.
 */
export function hasStandInDevice({ major, minor }: FileIdentity): boolean {
  if (major !== 0) return false;
  const mounts = unlessUnreachable(() => readText("/proc/self/mountinfo")) ?? "";
  const type = new RegExp(`^\\d+ \\d+ 0:${minor} .* - (\\S+)`, "m").exec(mounts)?.[1];
  return type === undefined || type === "overlay" || type === "btrfs";
}
