// Why a process died. Each explanation is checked against the core, and none is given where the check fails.
import { hex } from "../../../bytes/address.ts";
import { unlessUnreachable } from "../../../bytes/error.ts";
import { type MemoryAccess, memoryAccesses } from "../../../disasm/memory_access.ts";
import { baseName } from "../../../host/host.ts";
import { stateOf } from "../../space.ts";
import { framesOf } from "../../threads/frame.ts";
import type { UnwoundStack } from "../../threads/unwound.ts";
import { addressOfAccess, FaultSite } from "./fault_site.ts";
import { abortCause } from "./abort.ts";
import { NEAR_FRAMES } from "./last_words.ts";
import type { CoreSignal } from "../signals.ts";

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
  /** For an abort, its message, such as that of a failed assertion, an uncaught exception or a panic. Otherwise null. */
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
/** From a signal trampoline's stack pointer to the fault's address, and on x86-64 to the number of its trap. */
const SAVED_FAULT: Readonly<Record<string, { address: bigint; trap?: bigint } | undefined>> = {
  EM_X86_64: { address: 216n, trap: 200n },
  EM_AARCH64: { address: 304n },
};
const PAGE_FAULT_TRAP = 14n;
/** The stack-segment and general-protection faults, which an address outside x86-64's 48 bits gives. */
const ADDRESSLESS_TRAPS: readonly (bigint | undefined)[] = [12n, 13n];
/** arm64 ignores an address's top byte, and leaves it out of a fault's address. */
const UNTAGGED_BITS = 56;
/** No pointer to real memory, with any likely index, leads below this address. */
const NEAR_NULL = 0x10000n;

export function crashCauseOf(signal: CoreSignal, pid: number | null, stack: UnwoundStack): CrashCause | null {
  const { name, address, code, senderPid } = signal;
  if (stack.length === 0) return null;
  const isMemorySignal = /^SIG(SEGV|BUS)$/.test(name);
  if (isMemorySignal && (address !== null || code === "SI_KERNEL")) {
    return faultCause({ name, address, index: 0 }, stack) ?? null;
  }
  // A signal that a handler raises again is blocked until it returns, and then strikes at the faulting instruction.
  const remark = code === null ? "the core has no fault address" : "a handler raised the signal again";
  const unrecorded = name === "SIGSEGV" && (code === null || senderPid === pid)
    ? unrecordedCause(stack, remark)
    : undefined;
  return unrecorded ?? handledCause(stack) ?? (name === "SIGABRT" ? abortCause(stack) : null);
}

/**
 * For a signal without an address, as in qemu-user's cores. An instruction faults for certain if it needs memory
 * that is not mapped, or that does not permit the access.
 */
function unrecordedCause(stack: UnwoundStack, remark: string): CrashCause | undefined {
  const { machine, space } = stack.context;
  const isDenied = (address: bigint, need: string) => {
    const { area } = stateOf(space).find(BigInt.asUintN(UNTAGGED_BITS, address));
    return !area || area.permissions?.includes(need) === false;
  };
  const accesses = unlessUnreachable(() => memoryAccesses(FaultSite.at(stack, 0).instruction, machine)) ?? [];
  const denied = accesses.flatMap((access) => {
    const address = addressOfAccess(access, stack.registers(0).known, stack);
    return address !== undefined && isDenied(address, access.access === "read" ? "r" : "w") ? [address] : [];
  });
  const address = isDenied(stack.address(0), "x") ? stack.address(0) : denied[0];
  const cause = address === undefined ? undefined : faultCause({ name: "SIGSEGV", address, index: 0 }, stack);
  return cause && { ...cause, text: `${cause.text} (by the registers; ${remark})` };
}

/** A crash handler often ends the process itself. The kernel left the first fault's address in the handler's frame. */
function handledCause(stack: UnwoundStack): CrashCause | undefined {
  const index = stack.methods.slice(0, NEAR_FRAMES).indexOf("signal");
  const saved = SAVED_FAULT[stack.context.machine];
  const start = index > 0 ? stack.registers(index - 1).known.get(stack.cpu.stackPointer) : undefined;
  if (!saved || start === undefined) return undefined;
  const trap = saved.trap ? stack.wordAt(start + saved.trap) : PAGE_FAULT_TRAP;
  const address = trap === PAGE_FAULT_TRAP
    ? stack.wordAt(start + saved.address)
    : ADDRESSLESS_TRAPS.includes(trap)
    ? null
    : undefined;
  const cause = address === undefined ? undefined : faultCause({ name: "A fault", address, index }, stack);
  return cause && { ...cause, text: `${cause.text}; the process then ended in its signal handler` };
}

function faultCause(fault: Fault, stack: UnwoundStack): CrashCause | undefined {
  return badCall(fault, stack) ?? stackOverflow(fault, stack) ??
    unlessUnreachable(() => badAccess(fault, stack));
}

function functionIn(stack: UnwoundStack, index: number): string {
  const { frames, symbol, address, dso } = framesOf(stack, false, index + 1)[index];
  return frames[0]?.function ?? symbol?.name ?? hex(address) + (dso ? ` (${baseName(dso)})` : "");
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
      const isNull = origin.isPointer && computed < NEAR_NULL && isNullIn(stack, index, origin.name);
      return isNull
        ? {
          ...common,
          text: `${verb} ${field.text} at ${hex(computed)}: ${origin.name} is NULL`,
          pointer: origin.name,
        }
        : { ...common, text: `${verb} ${field.text} at ${place}` };
    }
    const value = BigInt.asUintN(8 * stack.cpu.wordBytes, computed - BigInt(origin.offset));
    const offset = origin.offset === 0 ? "" : ` (offset ${origin.offset})`;
    const text = `${verb} ${field.text}${offset}: ${origin.name} is ${
      describePointer(value, address ?? computed, stack, need)
    }`;
    return { ...common, text, pointer: origin.name };
  }
  if (address !== null) return undefined;
  // A call or return to an address outside the 48 bits faults before it leaves.
  const isReturn = site.instruction.kind === "return";
  const target = isReturn ? stack.wordAt(known.get(stack.cpu.stackPointer)!) : site.destination(known, true);
  if (target === undefined || isCanonical(target)) return undefined;
  const value = describePointer(target, target, stack, "x");
  if (!isReturn) return calledPointer(name, site, value, stack, index);
  const text = `${name} returning from ${functionIn(stack, index)}: its return address is ${value}`;
  return { kind: "bad-call", text, frame: index, ...NO_DETAILS };
}

/** Once an index has been added, the registers no longer show the pointer, but the frame's variables may. */
function isNullIn(stack: UnwoundStack, index: number, pointer: string): boolean {
  const frame = framesOf(stack, true, index + 1)[index];
  return !/\(|\.\.\./.test(pointer) && unlessUnreachable(() => frame.evaluate(pointer).toBigInt()) === 0n;
}
