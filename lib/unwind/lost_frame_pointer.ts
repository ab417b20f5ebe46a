// Recovers a waiting thread's frame pointer by searching its stack. /proc gives only the thread's stack
// pointer and program counter.
import { viewOf } from "../bytes/source.ts";
import type { StackMemory } from "./stack_memory.ts";
import type { Code } from "./unwind.ts";

const CALL_OPCODE = 0xe8;
const LARGEST_FRAME_BYTES = 1 << 15;
/** `push %rbp; mov %rsp,%rbp`, pushes of other registers, and then perhaps `sub $N,%rsp`. */
const PROLOGUE = /^(?:f30f1efa)?554889e5((?:53|415[4-7])*)(?:4883ec([0-7].)|4881ec(.{8}))?/;

/** The bytes between the frame pointer and the stack pointer, if the function starts in the usual way. */
function frameBytesOf(code: Code, start: number): number {
  const hex = [0, 12].map((offset) => code.read(start + offset, 12)?.toHex() ?? "").join("");
  const [, pushes, small, large] = PROLOGUE.exec(hex) ?? [];
  if (pushes === undefined) return NaN;
  const locals = large ? viewOf(Uint8Array.fromHex(large)).getInt32(0, true) : parseInt(small ?? "0", 16);
  return 8 * (pushes.match(/53|415./g)?.length ?? 0) + locals;
}

/** Whether an instruction that calls through a register or memory (FF /2) ends at `address`. */
function followsIndirectCall(code: Code, address: number): boolean {
  const bytes = code.read(address - 7, 7);
  return bytes !== undefined &&
    [5, 4, 3, 1, 0].some((at) => bytes[at] === 0xff && (bytes[at + 1] >> 3 & 7) === 2);
}

/**
 * The frame pointer of the x86-64 function at `address`, or NaN. The word above a frame pointer is the return
 * address. So a candidate counts only if that word points just after a call that can have entered the
 * function.
 */
export function findFramePointer(code: Code, memory: StackMemory, address: number, stack: number): number {
  const start = code.functionStart(address - 1);
  if (start === undefined) return NaN;
  const expected = stack + frameBytesOf(code, start);
  // alloca and arguments on the stack make the frame larger than its prologue says.
  for (let frame = expected || stack; frame < stack + LARGEST_FRAME_BYTES; frame += 8) {
    const caller = memory.word(frame + 8);
    if (Number.isNaN(caller)) break;
    const call = code.isExecutable(caller) ? code.read(caller - 5, 5) : undefined;
    if (!call) continue;
    if (call[0] === CALL_OPCODE && caller + viewOf(call).getInt32(1, true) === start) return frame;
    // A call through a pointer or the PLT does not show its target, so it counts only at the very place that
    // the prologue predicts.
    if (frame === expected && (call[0] === CALL_OPCODE || followsIndirectCall(code, caller))) return frame;
  }
  return NaN;
}
