/** What the file system knows of a file. Times are seconds since 1970. */
export interface FileIdentity {
  readonly major: number;
  readonly minor: number;
  readonly inode: number;
  readonly createdAt: number | null;
  readonly writtenAt: number;
  /** Renaming or linking the file moves this too. */
  readonly touchedAt: number;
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
  return {
    // The layout of Linux's dev_t, as far as 32 bits hold it.
    major: info.dev >>> 8 & 0xfff,
    minor: info.dev & 0xff | info.dev >>> 12 & 0xfff00,
    inode: info.ino ?? 0,
    createdAt: seconds(info.birthtime) || null,
    writtenAt: seconds(info.mtime),
    touchedAt: seconds(info.ctime),
  };
}
