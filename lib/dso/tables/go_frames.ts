import { registerSetOf } from "../../arch/registers.ts";
import type { RegisterRule, UnwindRow } from "../../dwarf/cfi/rows.ts";
import type { GoTable } from "../../go/table.ts";

/** Go 1.16 has no flags for these, so they are known by name. */
const OUTERMOST = /^runtime\.(goexit|mstart|rt0_go)$/;
const SWITCHES_STACKS = /^runtime\.(systemstack|mcall|morestack|asmcgocall|gogo)$/;
/** Go's own traceback ends at its signal handler, but the kernel's signal frame leads on from there. */
const SIGNAL_HANDLER = "runtime.sigtramp";

/** How to unwind from a link address, by the frame sizes in Go's function table. */
export function goRowAt(table: GoTable, address: bigint): UnwindRow | undefined {
  const cpu = registerSetOf(table.image.elf.machine);
  const frame = cpu && table.frameAt(address);
  if (!frame) return undefined;
  const { wordBytes, stackPointer, framePointer, programCounter, linkRegister } = cpu;
  const { name, size } = frame;
  const returnRegister = linkRegister ?? programCounter;
  const rule = (register: number, kind: RegisterRule["kind"], value: number): RegisterRule => (
    { register, kind, value, expression: undefined }
  );
  const row = (cfaOffset: number, rules: RegisterRule[]): UnwindRow => (
    {
      cfaRegister: stackPointer,
      cfaOffset,
      cfaExpression: undefined,
      rules,
      returnRegister,
      isSignalFrame: false,
    }
  );
  if (OUTERMOST.test(name) || (frame.isOutermost && name !== SIGNAL_HANDLER)) {
    return row(0, [rule(returnRegister, "undefined", 0)]);
  }
  if (frame.switchesStacks || SWITCHES_STACKS.test(name)) return undefined;
  if (linkRegister !== undefined) {
    // The return address is at the bottom of the frame, and the caller's frame pointer just below that.
    const saved = [rule(framePointer, "saved", -size - wordBytes), rule(linkRegister, "saved", -size)];
    return row(size, size > 0 ? saved : []);
  }
  // On x86-64 a frame starts with the caller's frame pointer. On i386 Go keeps none.
  const savedFramePointer = size > 0 && wordBytes === 8 ? [rule(framePointer, "saved", -2 * wordBytes)] : [];
  return row(size + wordBytes, [...savedFramePointer, rule(returnRegister, "saved", -wordBytes)]);
}
