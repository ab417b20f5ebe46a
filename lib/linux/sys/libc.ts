import { type ErrorCode, ObjscopeError } from "../../bytes/error.ts";

/** The same numbers on x86-64 and AArch64, the CPUs that Deno runs on. */
export const ERRNO = {
  EPERM: 1,
  ENOENT: 2,
  ESRCH: 3,
  E2BIG: 7,
  EAGAIN: 11,
  ENOMEM: 12,
  EACCES: 13,
  ENODEV: 19,
  EINVAL: 22,
  EMFILE: 24,
  ENOSPC: 28,
  ENOSYS: 38,
  EOPNOTSUPP: 95,
} as const;

// deno-fmt-ignore
const SYSCALLS = {
  x86_64: {
    read: 0, close: 3, mmap: 9, munmap: 11, ioctl: 16, perf_event_open: 298, bpf: 321,
    openat: 257, clock_gettime: 228, ptrace: 101, wait4: 61, prlimit64: 302, fsopen: 430, fsconfig: 431, fsmount: 432,
  },
  aarch64: {
    read: 63, close: 57, mmap: 222, munmap: 215, ioctl: 29, perf_event_open: 241, bpf: 280,
    openat: 56, clock_gettime: 113, ptrace: 117, wait4: 260, prlimit64: 261, fsopen: 430, fsconfig: 431, fsmount: 432,
  },
} as const;

const ERROR_CODES: Record<number, ErrorCode> = {
  [ERRNO.EPERM]: "denied",
  [ERRNO.EACCES]: "denied",
  [ERRNO.ENOENT]: "not-found",
  [ERRNO.ESRCH]: "not-found",
  [ERRNO.ENOSYS]: "unsupported",
  [ERRNO.EOPNOTSUPP]: "unsupported",
};

function load() {
  if (Deno.build.os !== "linux") {
    throw new ObjscopeError("unsupported", `this needs Linux, not ${Deno.build.os}`);
  }
  const { symbols } = Deno.dlopen("libc.so.6", {
    syscall: { parameters: ["i64", "i64", "i64", "i64", "i64", "i64", "i64"], result: "i64" },
    poll: { parameters: ["buffer", "u64", "i32"], result: "i32", nonblocking: true },
    getpagesize: { parameters: [], result: "i32" },
    strerror: { parameters: ["i32"], result: "pointer" },
    __errno_location: { parameters: [], result: "pointer" },
  });
  // errno is read through a view of its memory, since a second FFI call to fetch it could change it.
  const errno = new Int32Array(Deno.UnsafePointerView.getArrayBuffer(symbols.__errno_location()!, 4));
  return { ...symbols, errno };
}

let loaded: ReturnType<typeof load> | undefined;

/** Loaded on first use, so that all else works where there is no Linux libc. */
function libc(): ReturnType<typeof load> {
  return loaded ??= load();
}

/** A failed system call. */
export class SystemError extends ObjscopeError {
  /** The message is `action`, then the system's words for `errno`. */
  constructor(readonly errno: number, action: string) {
    const words = Deno.UnsafePointerView.getCString(libc().strerror(errno)!);
    super(ERROR_CODES[errno] ?? "io", `${action}: ${words[0].toLowerCase()}${words.slice(1)}`);
  }
}

/**
 * The address of `bytes`, for a pointer inside a structure. Keep a reference to the bytes until the system
 * call has returned.
 */
export function addressOf(bytes: Uint8Array): bigint {
  // V8 keeps a small array on its heap, where the collector may move it. Reading `buffer` moves the array to
  // memory that stays in place.
  return Deno.UnsafePointer.value(Deno.UnsafePointer.of(bytes.buffer as ArrayBuffer)) +
    BigInt(bytes.byteOffset);
}

/** Returns the kernel's result: on failure, errno negated. */
export function syscall(
  name: keyof typeof SYSCALLS.x86_64,
  ...args: (number | bigint | Uint8Array)[]
): number {
  const { syscall, errno } = libc();
  const [a = 0n, b = 0n, c = 0n, d = 0n, e = 0n, f = 0n] = args.map((each) =>
    each instanceof Uint8Array ? addressOf(each) : BigInt(each)
  );
  const result = syscall(BigInt(SYSCALLS[Deno.build.arch][name]), a, b, c, d, e, f);
  const failure = errno[0];
  return result === -1n ? -failure : Number(result);
}

/** Passes on a result of `syscall`, or throws its failure. */
export function checked(result: number, action: string): number {
  if (result < 0) throw new SystemError(-result, action);
  return result;
}

export function pageSize(): number {
  return libc().getpagesize();
}

/** This process's own memory, without a copy. */
export function memoryAt(address: bigint, length: number): Uint8Array {
  return new Uint8Array(Deno.UnsafePointerView.getArrayBuffer(Deno.UnsafePointer.create(address)!, length));
}

/** A file descriptor that is closed once. */
export class Descriptor implements Disposable {
  #fd: number;

  constructor(fd: number) {
    this.#fd = fd;
  }

  /** Throws once closed, since the number may by then be another file's. */
  get fd(): number {
    if (this.#fd < 0) throw new ObjscopeError("usage", "Cannot use a kernel object after it was disposed");
    return this.#fd;
  }

  [Symbol.dispose](): void {
    if (this.#fd >= 0) syscall("close", this.#fd);
    this.#fd = -1;
  }
}

/** Memory shared with the kernel. Touching `bytes` after disposal crashes the process, so never hand it out. */
export class SharedMemory implements Disposable {
  readonly bytes: Uint8Array;
  #address: number;

  constructor(fd: number, length: number, access: "read" | "write", offset = 0) {
    const MAP_SHARED = 1;
    const protection = access === "write" ? 3 : 1;
    this.#address = checked(
      syscall("mmap", 0, length, protection, MAP_SHARED, fd, offset),
      "cannot map a kernel buffer",
    );
    this.bytes = memoryAt(BigInt(this.#address), length);
  }

  get isMapped(): boolean {
    return this.#address !== 0;
  }

  [Symbol.dispose](): void {
    if (this.isMapped) syscall("munmap", this.#address, this.bytes.length);
    this.#address = 0;
  }
}

/**
 * Waits, on another thread, until a descriptor is readable or the time is up. Returns the descriptors that
 * have not hung up. Pass only those to the next call, since poll(2) returns at once for one that has.
 */
export async function waitForInput(fds: readonly number[], milliseconds: number): Promise<number[]> {
  const POLLIN = 1;
  const ENDED = 0x38; // POLLERR, POLLHUP, POLLNVAL
  const entries = new Int32Array(fds.flatMap((fd) => [fd, POLLIN]));
  await libc().poll(new Uint8Array(entries.buffer), BigInt(fds.length), milliseconds);
  return fds.filter((_, index) => !((entries[2 * index + 1] >>> 16) & ENDED));
}
