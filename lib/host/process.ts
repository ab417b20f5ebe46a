import { ObjscopeError } from "../bytes/error.ts";
import type { ByteSource } from "../bytes/source.ts";
import { fileError, type FileOptions, fileSource, readText } from "./file.ts";
import { identityOfFile } from "./file_identity.ts";
import { isRoot } from "./local_system.ts";

/** One line of /proc/PID/maps. */
export interface ProcessMapping {
  readonly start: bigint;
  readonly end: bigint;
  readonly permissions: string;
  readonly fileOffset: bigint;
  /** The major and minor numbers, packed as in stat(2). */
  readonly device: number;
  readonly inode: number;
  readonly path: string;
}

const MAPS_LINE = /^(\w+)-(\w+) (...). (\w+) (\w+):(\w+) (\d+) *([^\n]*)$/gm;
const TICKS_PER_SECOND = 100;
/**
 * How many seconds a file may seem older than the process that wrote it. The uptime and a process's start
 * time are both rounded, and file times lag behind the clock.
 */
const START_TIME_ERROR = 0.05;

export function parseMaps(text: string): ProcessMapping[] {
  return Array.from(
    text.matchAll(MAPS_LINE),
    ([, start, end, permissions, offset, major, minor, inode, path]) => ({
      start: BigInt(`0x${start}`),
      end: BigInt(`0x${end}`),
      permissions,
      fileOffset: BigInt(`0x${offset}`),
      device: packDevice(parseInt(major, 16), parseInt(minor, 16)),
      inode: Number(inode),
      path,
    }),
  );
}

function packDevice(major: number, minor: number): number {
  return (minor >> 8) * 2 ** 20 + major * 2 ** 8 + (minor & 0xff);
}

function orUndefined<T>(call: () => T): T | undefined {
  try {
    return call();
  } catch {
    return undefined;
  }
}

/** A running process, seen through /proc. Nothing here stops it. */
export class LiveProcess {
  readonly mappings: readonly ProcessMapping[];
  /**
   * The path under /proc that leads into the process's file tree. Undefined if it has the same tree as we do.
   */
  readonly root: string | undefined;
  /** What the paths in `mappings` start with because of a chroot. */
  readonly #rootPrefix: string;
  readonly #directory: string;
  readonly #startTicks: string | undefined;
  #descriptorPaths?: string[];

  constructor(readonly pid: number) {
    if (!Number.isSafeInteger(pid) || pid <= 0) {
      throw new ObjscopeError(
        "usage",
        `Cannot use "${pid}" as a process id: expected a positive whole number`,
      );
    }
    [this.#directory, this.mappings] = this.#readMappings();
    this.#startTicks = this.#readStartTicks();
    const rootPath = orUndefined(() => Deno.readLinkSync(`${this.#directory}/root`)) ?? "/";
    const [ours, theirs] = ["/proc/self", this.#directory].map((directory) =>
      orUndefined(() => Deno.readLinkSync(`${directory}/ns/mnt`))
    );
    this.#rootPrefix = rootPath === "/" ? "" : rootPath;
    this.root = rootPath === "/" && ours === theirs ? undefined : `${this.#directory}/root`;
  }

  /** Its id in its own PID namespace. */
  get innerPid(): number {
    const ids = orUndefined(() => /^NStgid:.*\s(\d+)$/m.exec(readText(`${this.#directory}/status`)));
    return Number(ids?.[1] ?? this.pid);
  }

  /** When it started, in seconds since 1970, to within a few hundredths. NaN if that is not known. */
  get startedAt(): number {
    const uptime = orUndefined(() => parseFloat(readText("/proc/uptime"))) ?? NaN;
    return Date.now() / 1000 - uptime + Number(this.#startTicks) / TICKS_PER_SECOND;
  }

  /** Whether a file was last written before the process started. */
  isOlder(path: string): boolean {
    return (identityOfFile(path)?.writtenAt ?? NaN) < this.startedAt - START_TIME_ERROR;
  }

  /** A mapping's path as the process would spell it, without the mark of a deleted file. */
  innerPath({ path }: Pick<ProcessMapping, "path">): string {
    const inner = path.startsWith(`${this.#rootPrefix}/`) ? path.slice(this.#rootPrefix.length) : path;
    return inner.replace(/ \(deleted\)$/, "").replaceAll("\\012", "\n");
  }

  /**
   * Opens the very file that a mapping was made from, if it can be reached. Another file may have taken its
   * path, so candidates are checked by inode.
   */
  openMapped(
    mapping: ProcessMapping,
    { volatile }: Pick<FileOptions, "volatile"> = {},
  ): ByteSource | undefined {
    const { start, end, device, inode } = mapping;
    const name = this.innerPath(mapping);
    const open = (path: string, isSame: (info: Deno.FileInfo) => boolean) =>
      orUndefined(() => {
        if (!isSame(Deno.statSync(path))) return undefined;
        // Some kernels let anyone stat a file in map_files, but only the privileged open it.
        const source = fileSource(path, { name, volatile });
        source.read(0, 1);
        return source;
      });
    const isExact = (info: Deno.FileInfo) => info.ino === inode && info.dev === device;
    // On overlayfs and btrfs, stat(2) reports a different device than /proc/PID/maps. So the inode alone is
    // compared for a file that is still at its path.
    const isPresent = !mapping.path.endsWith(" (deleted)");
    // The plain path is tried first, because it still works after the process has ended.
    return open(mapping.path, isExact) ??
      open(`${this.#directory}/map_files/${start.toString(16)}-${end.toString(16)}`, () => true) ??
      open(
        `${this.#directory}/exe`,
        (info) => info.ino === inode && this.#executablePath() === mapping.path,
      ) ??
      open(`${this.#directory}/root${name}`, (info) => isPresent ? info.ino === inode : isExact(info)) ??
      // A memfd or a deleted file is often still open.
      (isPresent ? [] : this.#descriptors()).values().map((path) => open(path, isExact)).find(Boolean);
  }

  /** Reads up to `length` bytes at an address. This needs permission to trace the process. */
  readSome(address: bigint, length: number): Uint8Array {
    this.checkAlive();
    let memory: Deno.FsFile;
    try {
      memory = Deno.openSync(`${this.#directory}/mem`);
    } catch (error) {
      throw this.#explain(error, "memory");
    }
    using file = memory;
    const bytes = new Uint8Array(Math.min(length, 1 << 24));
    // Reading where nothing is mapped fails with EIO.
    const count = orUndefined(() => (file.seekSync(address, Deno.SeekMode.Start), file.readSync(bytes)));
    return bytes.subarray(0, count ?? 0);
  }

  /** A thread's id in the process's own PID namespace. Undefined if the process has no such thread. */
  innerThreadId(id: number): number | undefined {
    const status = orUndefined(() => readText(`/proc/${this.pid}/task/${id}/status`));
    return status === undefined ? undefined : Number(/^NSpid:.*\s(\d+)$/m.exec(status)?.[1] ?? id);
  }

  checkAlive(): void {
    if (this.#readStartTicks() === this.#startTicks && this.#executablePath() !== undefined) return;
    throw new ObjscopeError("not-found", `process ${this.pid} has exited`);
  }

  #descriptors(): string[] {
    const directory = `${this.#directory}/fd`;
    return this.#descriptorPaths ??=
      orUndefined(() => Array.from(Deno.readDirSync(directory), ({ name }) => `${directory}/${name}`)) ?? [];
  }

  #executablePath(): string | undefined {
    return orUndefined(() => Deno.readLinkSync(`${this.#directory}/exe`));
  }

  /**
   * The start time tells this process from a later one with the same id. The fields are counted from the end
   * of the command's name, which may hold spaces.
   */
  #readStartTicks(): string | undefined {
    return orUndefined(() => readText(`${this.#directory}/stat`).split(") ").at(-1)!.split(" ")[19]);
  }

  /** When the main thread has ended, only the other threads' folders show the memory. */
  #readMappings(): [string, ProcessMapping[]] {
    const read = (
      id: string | number,
    ): [string, ProcessMapping[]] => [`/proc/${id}`, parseMaps(readText(`/proc/${id}/maps`))];
    try {
      const own = read(this.pid);
      if (own[1].length > 0) return own;
      for (const { name } of Deno.readDirSync(`/proc/${this.pid}/task`)) {
        const other = orUndefined(() => read(name));
        if (other?.[1].length) return other;
      }
    } catch (error) {
      throw this.#explain(error, "mappings");
    }
    throw new ObjscopeError(
      "not-found",
      `process ${this.pid} has no memory: it has exited, or is a kernel thread`,
    );
  }

  #explain(cause: unknown, what: string): unknown {
    const error = fileError(cause, `process ${this.pid}`);
    if (!(error instanceof ObjscopeError)) return error;
    if (error.code !== "denied") {
      return new ObjscopeError("not-found", `no such process: ${this.pid} has exited, or never existed`);
    }
    return new ObjscopeError(
      "denied",
      `permission denied: reading the ${what} of process ${this.pid} takes its own user's rights, or ${
        isRoot() ? "CAP_SYS_PTRACE" : "root's"
      }`,
    );
  }
}
