import { ObjscopeError, unlessUnreachable } from "../../../bytes/error.ts";
import { LONGEST_INSTRUCTION } from "../../../disasm/decode.ts";
import type { Instruction } from "../../../disasm/instruction.ts";
import { type MemoryAccess, memoryAccesses } from "../../../disasm/memory_access.ts";
import { type Field, FieldNames } from "../../../dso/code/fields.ts";
import { stateOf } from "../../space.ts";
import { functionCode } from "../../threads/function_code.ts";
import type { UnwoundStack } from "../../threads/unwound.ts";

type Registers = ReadonlyMap<number, bigint>;

/** The address that an access computes. Undefined if it uses a register that is not known. */
export function addressOfAccess(
  access: MemoryAccess,
  registers: Registers,
  { cpu, thread }: UnwoundStack,
): bigint | undefined {
  const valueOf = (name: string | null) =>
    name === null ? 0n : registers.get(cpu.names.indexOf(name.replace(/^w/, "x")));
  const [base, index] = [valueOf(access.base), valueOf(access.index)];
  const segment = access.segment === null ? 0n : thread.registers[`${access.segment}_base`];
  if (base === undefined || index === undefined || segment === undefined) return undefined;
  const widen = { signed: BigInt.asIntN, unsigned: BigInt.asUintN };
  const wide = access.indexExtension ? widen[access.indexExtension](32, index) : index;
  return BigInt.asUintN(
    8 * cpu.wordBytes,
    segment + base + wide * BigInt(access.scale) + access.displacement,
  );
}

/** The instruction at which a frame stands, among those of its function. */
export class FaultSite {
  private constructor(
    readonly stack: UnwoundStack,
    readonly instructions: readonly Instruction[],
    readonly position: number,
  ) {}

  /** The instruction that was running in a frame. */
  static at(stack: UnwoundStack, index: number): FaultSite {
    const { space } = stack.context;
    const address = stack.address(index);
    const whole = unlessUnreachable(() => functionCode(space, address)) ?? [];
    const position = whole.findIndex((each) => each.address === address);
    if (position >= 0) return new FaultSite(stack, whole, position);
    const alone =
      space.eachInstruction({ start: address, end: address + BigInt(LONGEST_INSTRUCTION) }).next().value;
    if (!alone) {
      throw new ObjscopeError("not-found", "the faulting code is not there to read", { path: space.name });
    }
    return new FaultSite(stack, [alone], 0);
  }

  /** The call that a frame would return from. */
  static before(stack: UnwoundStack, index: number): FaultSite | undefined {
    const address = stack.address(index);
    const whole = functionCode(stack.context.space, address - 1n);
    const position = whole.findIndex((each) => each.address + BigInt(each.size) === address);
    return position < 0 ? undefined : new FaultSite(stack, whole, position);
  }

  get instruction(): Instruction {
    return this.instructions[this.position];
  }

  field(access: MemoryAccess): Field | undefined {
    return this.#names()?.accessed(this.position, access);
  }

  /** Where an indirect call goes. Unless `isPending`, the registers are those just after the call. */
  destination(
    registers: Registers,
    isPending = false,
  ): bigint | undefined {
    const { kind, isIndirect } = this.instruction;
    const { names, stackPointer, linkRegister, wordBytes } = this.stack.cpu;
    if (kind !== "call" || !isIndirect) return undefined;
    const slot = this.#slot();
    if (!slot) return registers.get(names.indexOf(this.#register()));
    const pushed = isPending || linkRegister !== undefined ? 0n : BigInt(wordBytes);
    const before = new Map(registers).set(stackPointer, registers.get(stackPointer)! + pushed);
    const address = addressOfAccess(slot, before, this.stack);
    return address === undefined ? undefined : this.stack.wordAt(address);
  }

  /** The name of the function pointer that an indirect call uses. */
  calledPointer(): string | undefined {
    const slot = this.#slot();
    if (slot) return this.field(slot)?.text;
    const origin = this.#names()?.held(this.position, this.#register());
    return origin?.isPointer && origin.offset === 0 && !origin.isIndexed ? origin.name : undefined;
  }

  #slot(): MemoryAccess | undefined {
    return memoryAccesses(this.instruction, this.stack.context.machine).find(({ access }) =>
      access === "read"
    );
  }

  #register(): string {
    return /\w+/.exec(this.instruction.operands)?.[0] ?? "";
  }

  #names(): FieldNames | undefined {
    const { region } = stateOf(this.stack.context.space).find(this.instruction.address);
    if (!region || region.isInert) return undefined;
    const { image, bias } = region;
    return FieldNames.of(image.dso, this.instructions, (address) => image.rowAt(Number(address)), bias);
  }
}
