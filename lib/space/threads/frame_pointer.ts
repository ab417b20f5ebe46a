import { unlessUnreachable } from "../../bytes/error.ts";
import { viewOf } from "../../bytes/source.ts";
import { stateOf } from "../space.ts";
import { functionCode } from "./function_code.ts";
import type { ThreadContext } from "./state.ts";

/**
 * The frame pointer of an x86-64 function at a return address, for a thread whose registers could not be read. It
 * lies as far above the stack pointer as the prologue lowered that. Undefined if the function moves the stack
 * pointer anywhere else, or if no return address lies beside the result.
 */
export function framePointerAt(
  context: ThreadContext,
  address: number,
  stackPointer: number,
): number | undefined {
  if (context.machine !== "EM_X86_64") return undefined;
  const instructions = unlessUnreachable(() => functionCode(context.space, BigInt(address - 1))) ?? [];
  const setup = instructions.findIndex(({ mnemonic, operands }) =>
    mnemonic === "mov" && operands === "%rsp,%rbp"
  );
  if (setup < 0) return undefined;
  let [pointer, isPrologue] = [stackPointer, true];
  for (const { mnemonic, operands, kind } of instructions.slice(setup + 1)) {
    isPrologue &&= kind === "plain";
    const [, amount] = /^\$(\w+),%rsp$/.exec(operands) ?? [];
    const lowers = mnemonic.startsWith("push") ? 8 : mnemonic === "sub" && amount ? Number(amount) : 0;
    const isAligning = operands.endsWith(",%rsp") && (mnemonic === "and" || (mnemonic === "sub" && !amount));
    if (isAligning || (lowers > 0 && !isPrologue)) return undefined;
    pointer += lowers;
  }
  const saved = context.scope().memory.read(BigInt(pointer + 8), 8);
  const isReturnAddress = typeof saved !== "string" &&
    stateOf(context.space).code.isExecutable(Number(viewOf(saved).getBigUint64(0, true)));
  return isReturnAddress ? pointer : undefined;
}
