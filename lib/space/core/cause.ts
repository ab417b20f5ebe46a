// Why a process died. Each explanation is checked against the core, and none is given where the check fails.
import { hex } from "../../bytes/address.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { type MemoryAccess, memoryAccesses } from "../../disasm/memory_access.ts";
import { stateOf } from "../space.ts";
import { framesOf, type StackFrame } from "../threads/frame.ts";
import type { UnwoundStack } from "../threads/unwound.ts";
import { addressOfAccess, FaultSite } from "./fault_site.ts";
import { abortMessage, thrownMessage } from "./last_words.ts";
import type { CoreSignal } from "./signals.ts";

/** The reason for a crash, as far as the core proves it. */
export interface CrashCause {
  readonly kind: "bad-access" | "stack-overflow" | "bad-call" | "abort";
  /** A sentence, such as `SIGSEGV reading order->cents (offset 40): order is NULL`. */
  readonly text: string;
  /** The number of the frame, in the first thread's stack, that the cause is about. */
  readonly frame: number;
  /** For a bad access, what was read or written, such as `order->cents`. Null if that has no name. */
  readonly field: string | null;
  /** The pointer that was followed or called, such as `order`. Null if it has no name. */
  readonly pointer: string | null;
  /** For an abort, its message, such as that of a failed assertion or an uncaught exception. Otherwise null. */
  readonly message: string | null;
}

/** A fault in one frame. `address` is null for one that x86 reports without an address. */
interface Fault {
  readonly name: string;
  readonly index: number;
  readonly address: bigint | null;
}

const NO_DETAILS = { field: null, pointer: null, message: null };
const VERBS = { "read": "reading", "write": "writing", "read-write": "updating" };
/** How far below the stack pointer a push, the red zone or a stack probe reaches. */
const PROBE_BYTES = 0x10000n;
/** A handler's own frames, and those of `abort` and its callers in the libraries, lie within these. */
const NEAR_FRAMES = 48;
/** From a signal trampoline's stack pointer to the fault's address, and on x86-64 to the number of its trap. */
const SAVED_FAULT: Readonly<Record<string, { address: bigint; trap?: bigint } | undefined>> = {
  EM_X86_64: { address: 216n, trap: 200n },
  EM_AARCH64: { address: 304n },
};
const PAGE_FAULT_TRAP = 14n;
/** arm64 ignores an address's top byte, and leaves it out of a fault's address. */
const UNTAGGED_BITS = 56;
const RUNTIME_LIBRARY = /(^|\/)(libc|libpthread|libstdc\+\+|libc\+\+(abi)?|libgcc_s|ld-musl)[-.][^/]*$/;
const RUNTIME_FUNCTION =
  /^(__|_ZSt|_ZN10__cxxabiv1|_ZN9__gnu_cxx|_Unwind_|rust_|<?(std|core|alloc|panic_abort)::|(abort|raise)\b)/;

export function crashCauseOf(signal: CoreSignal, stack: UnwoundStack): CrashCause | null {
  const { name, address, code } = signal;
  if (stack.length === 0) return null;
  const isFault = /^SIG(SEGV|BUS)$/.test(name) && (address !== null || code === "SI_KERNEL");
  if (isFault) return faultCause({ name, address, index: 0 }, stack) ?? null;
  const unrecorded = name === "SIGSEGV" && code === null ? unrecordedCause(stack) : undefined;
  return unrecorded ?? handledCause(stack) ?? (name === "SIGABRT" ? abortCause(stack) : null);
}

/** qemu-user's cores have no fault address. An instruction that needs memory which is not mapped faults for certain. */
function unrecordedCause(stack: UnwoundStack): CrashCause | undefined {
  const { machine, space } = stack.context;
  const needed = unlessUnreachable(() => memoryAccesses(FaultSite.at(stack, 0).instruction, machine)) ?? [];
  const address = [
    stack.address(0),
    ...needed.map((access) => addressOfAccess(access, stack.registers(0).known, stack)),
  ]
    .find((each) => each !== undefined && !stateOf(space).isMapped(BigInt.asUintN(UNTAGGED_BITS, each)));
  const cause = address === undefined ? undefined : faultCause({ name: "SIGSEGV", address, index: 0 }, stack);
  return cause && { ...cause, text: `${cause.text} (by the registers; the core has no fault address)` };
}

/** A crash handler often ends the process itself. The kernel left the first fault's address in the handler's frame. */
function handledCause(stack: UnwoundStack): CrashCause | undefined {
  const index = stack.methods.slice(0, NEAR_FRAMES).indexOf("signal");
  const saved = SAVED_FAULT[stack.context.machine];
  const start = index > 0 ? stack.registers(index - 1).known.get(stack.cpu.stackPointer) : undefined;
  if (
    !saved || start === undefined || (saved.trap && stack.wordAt(start + saved.trap) !== PAGE_FAULT_TRAP)
  ) return undefined;
  const address = stack.wordAt(start + saved.address);
  const cause = address === undefined ? undefined : faultCause({ name: "A fault", address, index }, stack);
  return cause && { ...cause, text: `${cause.text}; the process then ended in its signal handler` };
}

function faultCause(fault: Fault, stack: UnwoundStack): CrashCause | undefined {
  return badCall(fault, stack) ?? stackOverflow(fault, stack) ??
    unlessUnreachable(() => badAccess(fault, stack));
}

function functionIn(stack: UnwoundStack, index: number): string {
  const { frames, symbol, address } = framesOf(stack, false, index + 1)[index];
  return frames[0]?.function ?? symbol?.name ?? hex(address);
}

/** A pointer's value, with what is wrong with the address that it led to. */
function describePointer(value: bigint, address: bigint, stack: UnwoundStack, need: "r" | "w" | "x"): string {
  if (value === 0n) return "NULL";
  const { area } = stateOf(stack.context.space).find(address);
  const lack = { r: "not readable", w: "read-only", x: "not executable" }[need];
  const isDenied = area?.permissions?.includes(need) === false;
  const what = !area
    ? "not mapped"
    : !isDenied
    ? undefined
    : area.permissions === "---"
    ? "not accessible"
    : lack;
  if (!what) return hex(value);
  const isAlike = stateOf(stack.context.space).find(value).area === area;
  return isAlike ? `${hex(value)}, which is ${what}` : `${hex(value)}, and ${hex(address)} is ${what}`;
}

function badCall({ name, address, index }: Fault, stack: UnwoundStack): CrashCause | undefined {
  if (address !== stack.address(index)) return undefined;
  const value = describePointer(address, address, stack, "x");
  const call = stack.isAfterCall(index + 1)
    ? unlessUnreachable(() => FaultSite.before(stack, index + 1))
    : undefined;
  // Nothing has run since the call, so the registers still say where it went.
  if (call?.destination(stack.registers(index).known) !== address) {
    return {
      kind: "bad-call",
      text: `${name} after a jump or return to ${value}`,
      frame: index,
      ...NO_DETAILS,
    };
  }
  return calledPointer(name, call!, value, stack, index + 1);
}

function calledPointer(
  signal: string,
  call: FaultSite,
  value: string,
  stack: UnwoundStack,
  frame: number,
): CrashCause {
  const pointer = call.calledPointer() ?? null;
  const text = `${signal} calling ${pointer ?? "a bad pointer"} in ${functionIn(stack, frame)}: ${
    pointer ?? "it"
  } is ${value}`;
  return { kind: "bad-call", text, frame, ...NO_DETAILS, pointer };
}

/** The access was to the frame in hand, or just below it, and the callers' frames are sound. */
function stackOverflow({ name, address, index }: Fault, stack: UnwoundStack): CrashCause | undefined {
  const pointer = stack.registers(index).known.get(stack.cpu.stackPointer)!;
  if (address === null || stack.length < index + 3) return undefined;
  const state = stateOf(stack.context.space);
  const isInFrame = address >= pointer - PROBE_BYTES && address < (stack.cfa(index) ?? pointer);
  const outer = stack.cfa(stack.length - 2);
  const home = outer === undefined ? undefined : state.find(outer - 1n).area;
  // A debugger that looks at the frame may grow the stack over the address before it writes the core.
  if (!isInFrame || (home && address >= home.start + PROBE_BYTES)) return undefined;
  const count = `${stack.stop === "limit" ? "over " : ""}${
    (stack.length - index).toLocaleString("en-US")
  } frames`;
  const size = home && stack.stop !== "limit"
    ? ` take ${Math.round(Number(home.end - pointer) / 1024).toLocaleString("en-US")} KiB`
    : "";
  const text = `${name} from a stack overflow in ${functionIn(stack, index)}: ${count}${size}`;
  return { kind: "stack-overflow", text, frame: index, ...NO_DETAILS };
}

function isCanonical(address: bigint): boolean {
  return BigInt.asIntN(48, address) === BigInt.asIntN(64, address);
}

function badAccess({ name, address, index }: Fault, stack: UnwoundStack): CrashCause | undefined {
  const { machine, space } = stack.context;
  const site = FaultSite.at(stack, index);
  const { known } = stack.registers(index);
  const untagged = (value: bigint) => machine === "EM_AARCH64" ? BigInt.asUintN(UNTAGGED_BITS, value) : value;
  const explains = (access: MemoryAccess, computed: bigint) => {
    // x86-64 gives no address for one outside its 48 bits, but such an address cannot fail to fault.
    if (address === null) return !isCanonical(computed) && !stateOf(space).isMapped(computed);
    // An access that crosses into a bad page faults at that page's start.
    const distance = untagged(address) - untagged(computed);
    return distance === 0n || (distance > 0n && distance < (access.size ?? 0) && address % 4096n === 0n);
  };
  for (const access of memoryAccesses(site.instruction, machine)) {
    const computed = addressOfAccess(access, known, stack);
    if (computed === undefined || !explains(access, computed)) continue;
    const need = access.access === "read" ? "r" : "w";
    const verb = `${name} ${VERBS[access.access]}`;
    const field = site.field(access);
    const common = { kind: "bad-access", frame: index, ...NO_DETAILS, field: field?.text ?? null } as const;
    const place = describePointer(computed, address ?? computed, stack, need);
    if (!field) {
      const nearNull = computed > 0n && computed < 4096n ? `NULL + ${computed}` : place;
      return {
        ...common,
        text: `${verb} ${nearNull}${place.includes(",") && nearNull === place ? "," : ""} in ${
          functionIn(stack, index)
        }`,
      };
    }
    const { origin } = field;
    if (!origin.isPointer || origin.isIndexed) {
      return { ...common, text: `${verb} ${field.text} at ${place}` };
    }
    const value = BigInt.asUintN(8 * stack.cpu.wordBytes, computed - BigInt(origin.offset));
    const offset = origin.offset === 0 ? "" : ` (offset ${origin.offset})`;
    const text = `${verb} ${field.text}${offset}: ${origin.name} is ${
      describePointer(value, address ?? computed, stack, need)
    }`;
    return { ...common, text, pointer: origin.name };
  }
  // A call to an address outside the 48 bits faults before it leaves.
  const target = address === null ? site.destination(known, true) : undefined;
  const isWild = target !== undefined && !isCanonical(target);
  return isWild
    ? calledPointer(name, site, describePointer(target, target, stack, "x"), stack, index)
    : undefined;
}

function abortCause(stack: UnwoundStack): CrashCause | null {
  const frames = framesOf(stack, true, NEAR_FRAMES);
  const names = frames.map(({ symbol }) => symbol?.rawName ?? "");
  const abort = names.findIndex((name) => /^(__GI_)?abort$/.test(name));
  if (abort < 0) return null;
  const isRuntime = ({ dso, symbol }: StackFrame) =>
    RUNTIME_LIBRARY.test(dso ?? "") ||
    [symbol?.rawName, symbol?.name].some((name) => RUNTIME_FUNCTION.test(name ?? ""));
  const own = frames.findIndex((frame, index) => index > abort && !isRuntime(frame));
  const frame = own < 0 ? abort : own;
  // The terminate handler throws the exception again to print it, so the outermost throw is the first.
  const thrower = names.slice(0, own < 0 ? undefined : own).findLastIndex((name) =>
    /^__cxa_(re)?throw$/.test(name)
  );
  const isPanic = names.slice(abort, frame).some((name) => name.includes("panicking"));
  const message = thrower < 0 ? abortMessage(stack, frames[abort].dso!) : thrownMessage(stack, thrower);
  const what = thrower >= 0 ? "an uncaught exception" : isPanic ? "a Rust panic" : "abort()";
  const text = `SIGABRT from ${what}${own < 0 ? "" : ` in ${functionIn(stack, own)}`}${
    message ? `: ${message}` : ""
  }`;
  return { kind: "abort", text, frame, ...NO_DETAILS, message };
}
