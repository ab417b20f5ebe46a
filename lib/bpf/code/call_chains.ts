import { checkLimit } from "../../bytes/limits.ts";
import { helperName } from "../abi/kernel_names.ts";
import { contentsOf, exceptionCallbacksOf, notesOf, objectOf, slotsOf } from "../internals.ts";
import type { BpfProgram } from "../program.ts";
import { makesTailCall } from "./features.ts";
import { OPCODE } from "../isa/slots.ts";
import { frameBytes } from "./stack.ts";

/** The chain of calls from one entry point that needs the most stack. */
export interface BpfCallChain {
  /** From the entry point to the innermost function. */
  readonly functions: readonly string[];
  /** The frames' sum as the verifier takes it, each rounded up to 16 bytes. */
  readonly bytes: number;
  /** The same chain before Linux 6.9 or without the JIT, where each frame is rounded up to 32, and none is empty. */
  readonly bytesOnOlderKernels: number;
  /** Whether some chain from here calls itself, so that it has no bound. */
  readonly isRecursive: boolean;
}

/** How much stack an object's functions use. */
export interface BpfStackUse {
  /** 512 bytes, for a function and for a whole chain. */
  readonly limit: number;
  readonly functions: readonly { readonly name: string; readonly bytes: number }[];
  readonly chains: readonly BpfCallChain[];
  /** 256 bytes. The frames of the callers of a subprogram that makes a tail call must take less. */
  readonly tailCallLimit: number;
  /** For each entry point that has one, the deepest chain to such a subprogram, whose own frame is not counted. */
  readonly tailCallChains: readonly BpfCallChain[];
}

const STACK_LIMIT = 512;
const TAIL_CALL_STACK_LIMIT = 256;

/** These calls only store their callback. It runs later, so its frame does not add to the caller's stack. */
const DEFERRING_CALLS = /^bpf_(timer_set_callback|wq_set_callback|task_work_schedule)/;

interface Deepest {
  readonly bytes: number;
  readonly callee?: BpfProgram;
  readonly isRecursive: boolean;
}

/** `functions` holds all that `entries` reach. */
export function stackUse(entries: readonly BpfProgram[], functions: readonly BpfProgram[]): BpfStackUse {
  const frames = new Map(functions.map((each) => [each, frameBytes(each)]));
  const calls = new Map(functions.map((each) => [each, callsOf(each)]));
  const roots = new Set([...entries, ...[...calls.values()].flatMap(({ deferred }) => deferred)]);
  const calleesOf = (each: BpfProgram) => calls.get(each)!.nested;
  const tailCallers = new Set(functions.filter((each) => each.isSubprogram && makesTailCall(each)));
  const towardTailCalls = deepestChains(roots, calleesOf, (each) => Number(tailCallers.has(each)));
  const calleesToward = (each: BpfProgram) =>
    calleesOf(each).filter((callee) => towardTailCalls.get(callee)!.bytes > 0);
  return {
    limit: STACK_LIMIT,
    functions: [...frames].map(([{ name }, bytes]) => ({ name, bytes })),
    chains: chainsFrom([...roots], calleesOf, (each) => frames.get(each)),
    tailCallLimit: TAIL_CALL_STACK_LIMIT,
    tailCallChains: chainsFrom(
      [...roots].filter((root) => calleesToward(root).length > 0),
      calleesToward,
      (each) => calleesToward(each).length > 0 ? frames.get(each) : undefined,
    ),
  };
}

/** `frameOf` gives undefined for a function whose frame does not count. */
function chainsFrom(
  roots: readonly BpfProgram[],
  calleesOf: (caller: BpfProgram) => readonly BpfProgram[],
  frameOf: (each: BpfProgram) => number | undefined,
): BpfCallChain[] {
  const deepest = deepestChains(roots, calleesOf, (each) => roundUp(frameOf(each) ?? 0, 16));
  let total = 0;
  return roots.map((root): BpfCallChain => {
    const path = [];
    for (let each: BpfProgram | undefined = root; each; each = deepest.get(each)!.callee) path.push(each);
    checkLimit("records", total += path.length, "the sum of the call chains' lengths");
    const { bytes, isRecursive } = deepest.get(root)!;
    const bytesOnOlderKernels = path.flatMap((each) => frameOf(each) ?? [])
      .reduce((sum, frame) => sum + roundUp(frame || 1, 32), 0);
    return { functions: path.map(({ name }) => name), bytes, bytesOnOlderKernels, isRecursive };
  });
}

function roundUp(bytes: number, multiple: number): number {
  return Math.ceil(bytes / multiple) * multiple;
}

function callsOf(caller: BpfProgram): { nested: BpfProgram[]; deferred: BpfProgram[] } {
  const slots = slotsOf(caller);
  const notes = notesOf(caller);
  const contents = contentsOf(objectOf(caller));
  const relocations = new Map(notes.relocations.map((each) => [each.instruction, each]));
  const nested: BpfProgram[] = [];
  const deferred = exceptionCallbacksOf(caller);
  let callbacks: BpfProgram[] = [];
  for (let index = 0; index < slots.count; index = slots.next(index)) {
    const relocation = relocations.get(index);
    const callee = relocation && contents.calleeOf(relocation);
    if (callee) (relocation.kind === "callback" ? callbacks : nested).push(callee);
    if (slots.opcode(index) !== OPCODE.CALL) continue;
    // A callback's address is loaded as an argument of the call that follows.
    const isDeferring = DEFERRING_CALLS.test(relocation?.name ?? helperName(slots.immediate(index)) ?? "");
    for (const callback of callbacks) (isDeferring ? deferred : nested).push(callback);
    callbacks = [];
  }
  return { nested: nested.concat(callbacks), deferred };
}

/** Callees first, without recursion: a file may chain more functions than our own stack holds. */
function deepestChains(
  roots: Iterable<BpfProgram>,
  calleesOf: (caller: BpfProgram) => readonly BpfProgram[],
  bytesOf: (each: BpfProgram) => number,
): Map<BpfProgram, Deepest> {
  const done = new Map<BpfProgram, Deepest>();
  const opened = new Set<BpfProgram>();
  const pending = [...roots].map((each) => ({ each, isOpen: false }));
  for (let next; (next = pending.pop());) {
    const { each, isOpen } = next;
    if (isOpen) {
      let best: Deepest = { bytes: 0, isRecursive: false };
      let isRecursive = false;
      for (const callee of calleesOf(each)) {
        const below = done.get(callee);
        // A callee that is still open is one of this function's own callers.
        isRecursive ||= below?.isRecursive ?? true;
        if (below && (!best.callee || below.bytes > best.bytes)) best = { ...below, callee };
      }
      done.set(each, { bytes: bytesOf(each) + best.bytes, callee: best.callee, isRecursive });
    } else if (!opened.has(each)) {
      opened.add(each);
      pending.push({ each, isOpen: true });
      for (const callee of calleesOf(each)) pending.push({ each: callee, isOpen: false });
    }
  }
  return done;
}
