// Deno gives neither a file's exact change time nor its inode's generation, so these ask Linux's C library.
import { cString } from "../bytes/text.ts";

const FUNCTIONS = {
  statx: { parameters: ["i32", "buffer", "i32", "u32", "buffer"], result: "i32" },
  open: { parameters: ["buffer", "i32"], result: "i32" },
  ioctl: { parameters: ["i32", "u64", "buffer"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
} as const;

/** The C library, or null if it cannot be loaded. It is never closed, since loading takes a millisecond. */
let library: Deno.DynamicLibrary<typeof FUNCTIONS> | null | undefined;

/** Undefined where there is no GNU C library, or a script may not call it. */
function withLibc<T>(use: (libc: Deno.DynamicLibrary<typeof FUNCTIONS>["symbols"]) => T): T | undefined {
  try {
    if (library === undefined) library = Deno.dlopen("libc.so.6", FUNCTIONS);
  } catch {
    library = null;
  }
  return library ? use(library.symbols) : undefined;
}

/** A file's change time in seconds since 1970. Deno's own is cut to whole seconds. */
export function changeTimeOf(path: string): number | undefined {
  const [AT_FDCWD, STATX_CTIME, CTIME_OFFSET] = [-100, 0x80, 96];
  const result = new DataView(new ArrayBuffer(256));
  if (withLibc(({ statx }) => statx(AT_FDCWD, cString(path), 0, STATX_CTIME, result)) !== 0) return undefined;
  // Cut to milliseconds, as the file's other times are.
  const milliseconds = Math.floor(result.getUint32(CTIME_OFFSET + 8, true) / 1e6);
  return (Number(result.getBigInt64(CTIME_OFFSET, true)) * 1000 + milliseconds) / 1000;
}

/**
 * The number that tells a file from an earlier one with the same inode number. Undefined where the file system
 * does not give it, as on tmpfs and overlayfs.
 */
export function generationOf(path: string): number | undefined {
  const [FS_IOC_GETVERSION, O_NONBLOCK] = [0x80087601n, 0x800];
  return withLibc(({ open, ioctl, close }) => {
    const generation = new Uint32Array(2);
    const fd = open(cString(path), O_NONBLOCK);
    if (fd < 0) return undefined;
    const isKnown = ioctl(fd, FS_IOC_GETVERSION, generation) === 0;
    close(fd);
    return isKnown ? generation[0] : undefined;
  });
}
