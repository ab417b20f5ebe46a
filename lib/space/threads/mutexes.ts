// Which pthread mutex a thread is blocked on. Its registers show the futex call, and the mutex names its owner.
import { registerSetOf } from "../../arch/registers.ts";
import { hex } from "../../bytes/address.ts";
import { tolerate } from "../../bytes/error.ts";
import { viewOf } from "../../bytes/source.ts";
import { partAt, pathThrough, pointeeOf } from "../../ctype/paths.ts";
import type { Type } from "../../ctype/type.ts";
import { internalsOf } from "../../dso/dso.ts";
import { stateOf } from "../space.ts";
import { framesOf, type StackFrame } from "./frame.ts";
import type { StoppedThread, ThreadContext } from "./state.ts";
import type { UnwoundStack } from "./unwound.ts";

/** A thread's wait for a pthread mutex. */
export interface MutexWait {
  /** The id of the thread that waits. */
  readonly thread: number;
  /** The mutex as the source names it, such as `ledger` or `account->lock`, or else its address. */
  readonly mutex: string;
  readonly address: bigint;
  /** The id of the thread that holds it. Null if the mutex does not say, as just after it was released. */
  readonly holder: number | null;
  /** Whether the holder is no thread of this process: it has exited, or the mutex is shared with another process. */
  readonly isHolderGone: boolean;
  /** Whether the wait has a time limit. Such a wait is no part of a deadlock. */
  readonly isTimed: boolean;
}

/**
 * By CPU: the numbers of the futex calls, and the size of glibc's `pthread_mutex_t`. The last call is
 * restart_syscall, as which a wait with a time limit goes on after any stop.
 */
const FUTEX: Readonly<
  Record<string, { readonly calls: readonly bigint[]; readonly mutexBytes: number } | undefined>
> = {
  EM_X86_64: { calls: [202n, 219n], mutexBytes: 40 },
  EM_386: { calls: [240n, 422n, 0n], mutexBytes: 24 },
  EM_AARCH64: { calls: [98n, 128n], mutexBytes: 48 },
};
/** FUTEX_WAIT, LOCK_PI, WAIT_BITSET and LOCK_PI2. */
const WAITING_OPERATIONS = [0n, 6n, 9n, 13n];
const OPERATION_MASK = 0x7fn;
/** A plain mutex that has waiters holds 2. One that is robust or inherits priority holds its owner's id. */
const CONTENDED = 2;
const OWNER_MASK = 0x3fffffff;
const OWNER_OFFSET = 8;
export const MUTEX_HEAD_BYTES = 12;

const LOCKING = /^(__GI_)?_*(pthread_mutex_(cond_|timed|clock)?lock|mtx_(timed)?lock)/;
const C_LIBRARY = /(^|\/)(libc|libpthread)[-.][^/]*$/;
const OTHER_WAITS = /pthread_(cond|rwlock|barrier|join|clockjoin|once)|sem_|lock_wait_private/;
/** The C library's own frames lie within these. */
const LOCKING_FRAMES = 5;
const NAMING_FRAMES = 12;

/** The futex on which a thread is blocked, if its registers show such a call. */
export function futexOf(
  { registers }: StoppedThread,
  machine: string,
): { address: bigint; isTimed: boolean } | undefined {
  const [call, address, operation, , timeout] =
    registerSetOf(machine)?.systemCall.map((name) => registers[name]) ?? [];
  const isWaiting = FUTEX[machine]?.calls.includes(call) &&
    WAITING_OPERATIONS.includes(operation & OPERATION_MASK);
  return isWaiting ? { address, isTimed: timeout !== 0n } : undefined;
}

export function mutexWaitOf(
  thread: StoppedThread,
  context: ThreadContext,
  unwind: () => UnwoundStack,
): MutexWait | null {
  const futex = context.unwinder && futexOf(thread, context.machine);
  if (!futex) return null;
  const { address, isTimed } = futex;
  const stack = unwind();
  const inner = framesOf(stack, true, LOCKING_FRAMES);
  const names = inner.map(({ symbol }) => symbol?.rawName ?? "");
  const head = context.scope().memory.read(address, MUTEX_HEAD_BYTES);
  const [word, owner] = [0, OWNER_OFFSET].map((at) =>
    typeof head === "string" ? 0 : viewOf(head).getInt32(at, true)
  );
  const isHeld = owner > 0 && (word === CONTENDED || (word & OWNER_MASK) === owner);
  const holder = isHeld ? context.threadWithOwnId(owner) : undefined;
  // Without the C library's debug file, some of its locking functions have no name.
  const looksLikeMutex = holder !== undefined &&
    inner.slice(0, 2).some(({ dso }) => C_LIBRARY.test(dso ?? "")) &&
    !names.some((name) => OTHER_WAITS.test(name));
  if (!names.some((name) => LOCKING.test(name)) && !looksLikeMutex) return null;
  const size = FUTEX[context.machine]!.mutexBytes;
  const { warnings } = stateOf(context.space);
  const mutex = tolerate(
    warnings,
    () =>
      globalName(context, address, size) ?? localName(framesOf(stack, true, NAMING_FRAMES), address, size),
  );
  return {
    thread: thread.id,
    mutex: mutex ?? `the mutex at ${hex(address)}`,
    address,
    holder: holder ?? (isHeld ? owner : null),
    isHolderGone: isHeld && holder === undefined,
    isTimed,
  };
}

function globalName({ space }: ThreadContext, address: bigint, size: number): string | undefined {
  const { symbol, offset } = space.symbolize(address, { symbolsOnly: true });
  if (!symbol) return undefined;
  if (symbol.size <= size) return symbol.name;
  const { image, linkAddress } = stateOf(space).locate(address);
  const type = internalsOf(image!.dso).data.variableTypeAt(linkAddress! - BigInt(offset!));
  return symbol.name + (type ? partAt(type, offset!, { size }).path : offset ? `+${hex(offset)}` : "");
}

/** The name through a variable that holds the mutex or points to it. One that shows the enclosing object is preferred. */
function localName(frames: readonly StackFrame[], address: bigint, size: number): string | undefined {
  const pathIn = (type: Type | undefined, start: bigint | null) => {
    const offset = start === null ? -1 : Number(address - start);
    return offset >= 0 && offset + size <= (type?.size ?? 0)
      ? partAt(type!, offset, { size }).path
      : undefined;
  };
  let plain: string | undefined;
  for (const frame of frames) {
    if (C_LIBRARY.test(frame.dso ?? "") || LOCKING.test(frame.symbol?.rawName ?? "")) continue;
    for (const { name, value } of frame.variables()) {
      const own = pathIn(value.type, value.address);
      if (own !== undefined) return name + own;
      const target = value.reason === null ? pointeeOf(value.type) : undefined;
      const path = target && pathIn(target, value.deref().address);
      if (path) return pathThrough(name, value.type, "", path);
      // The C++ library's wrappers have only `this` and reserved names.
      if (path === "" && !/^(this$|__)/.test(name)) plain ??= pathThrough(name, value.type, "", "");
    }
  }
  return plain;
}

/** Threads that wait for each other in a circle. The holder in each wait is the thread of the next. */
export interface Deadlock {
  readonly waits: readonly MutexWait[];
}

/**
 * The deadlocks among the threads of a core or a process: circles of threads, each of which waits for a pthread
 * mutex that the next one holds. A thread that waits for a mutex that it holds itself is a circle of one.
 *
 * @example
 * findDeadlocks(openCore("core.4121").threads())
 */
export function findDeadlocks(threads: Iterable<{ waitsFor(): MutexWait | null }>): Deadlock[] {
  const waits = new Map<number | null, MutexWait>();
  for (const thread of threads) {
    const wait = thread.waitsFor();
    if (wait && !wait.isTimed && !wait.isHolderGone) waits.set(wait.thread, wait);
  }
  const deadlocks: Deadlock[] = [];
  for (const first of waits.values()) {
    const trail: MutexWait[] = [];
    for (let wait: MutexWait | undefined = first; wait; wait = waits.get(wait.holder)) {
      waits.delete(wait.thread);
      trail.push(wait);
    }
    const start = trail.findIndex(({ thread }) => thread === trail.at(-1)!.holder);
    if (start >= 0) deadlocks.push({ waits: trail.slice(start) });
  }
  return deadlocks;
}
