import type { RegisterSet } from "../arch/registers.ts";
import type { RegisterRule, UnwindRow } from "../dwarf/cfi/rows.ts";

/** Rows for the frames that have no table, but whose shape the ABI fixes. */
export interface StandardRows {
  /**
   * For a function that keeps a frame pointer: it points at the caller's saved frame pointer, and the return
   * address is the next word.
   */
  readonly framePointer: UnwindRow;
  /** For a function at its first instruction, where the return address is still where the call put it. */
  readonly justCalled: UnwindRow;
  readonly signalReturn: UnwindRow | undefined;
}

export function standardRows(cpu: RegisterSet): StandardRows {
  const { wordBytes, stackPointer, framePointer, programCounter, linkRegister, signalReturn } = cpu;
  const returnRegister = linkRegister ?? programCounter;
  const saved = (register: number, value: number): RegisterRule => (
    { register, kind: "saved", value, expression: undefined }
  );
  const row = (cfaRegister: number, cfaOffset: number, rules: RegisterRule[], isSignalFrame = false) => ({
    cfaRegister,
    cfaOffset,
    cfaExpression: undefined,
    rules: rules.sort((a, b) => a.register - b.register),
    returnRegister: isSignalFrame ? programCounter : returnRegister,
    isSignalFrame,
  });
  const savedReturn = saved(returnRegister, -wordBytes);
  return {
    framePointer: row(framePointer, 2 * wordBytes, [saved(framePointer, -2 * wordBytes), savedReturn]),
    justCalled: linkRegister === undefined
      ? row(stackPointer, wordBytes, [savedReturn])
      : row(stackPointer, 0, []),
    signalReturn: signalReturn && row(
      stackPointer,
      signalReturn.offset,
      signalReturn.order.map((name, index) => saved(cpu.names.indexOf(name), index * wordBytes)),
      true,
    ),
  };
}
