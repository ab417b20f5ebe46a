// Joins an instruction's memory operand to the source: which variable is in its base register, and which field
// of what that points to lies at its displacement. It needs only the binary, not a running program.
import { type RegisterSet, registerSetOf } from "../../arch/registers.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { ANY_INDEX, partAt, pathThrough, pointeeOf } from "../../ctype/paths.ts";
import type { Type } from "../../ctype/type.ts";
import { demangle } from "../../demangle/mod.ts";
import { type Definition, Definitions } from "../../disasm/definitions.ts";
import type { Instruction } from "../../disasm/instruction.ts";
import { type MemoryAccess, memoryAccesses } from "../../disasm/memory_access.ts";
import type { UnwindRow } from "../../dwarf/cfi/rows.ts";
import { takesThis } from "../../dwarf/data/classes.ts";
import { type CodeScope, scopeAt } from "../../dwarf/data/locals.ts";
import { qualifiedName } from "../../dwarf/data/names.ts";
import type { DwarfTypes } from "../../dwarf/data/types.ts";
import { DW_AT, DW_TAG } from "../../dwarf/die/codes.ts";
import type { Die } from "../../dwarf/die/die.ts";
import { computeValue, type ExpressionContext, locate } from "../../dwarf/expr/expression.ts";
import { expressionAt, unitContext } from "../../dwarf/expr/locations.ts";
import { type Dso, internalsOf } from "../dso.ts";

/** What an address is, in the source's terms: `offset` bytes into a variable, or from where a pointer points. */
export interface Origin {
  readonly name: string;
  readonly type: Type;
  readonly isPointer: boolean;
  readonly offset: number;
  /** An amount that is not known is added too. */
  readonly isIndexed: boolean;
}

/** The part of a variable that lies at an address. */
export interface Field {
  /** Such as `order->cents`. */
  readonly text: string;
  readonly type: Type;
  /** Whether the address is that of the part's first byte. */
  readonly isWhole: boolean;
  readonly origin: Origin;
}

/** A piece of a variable, at `offset` of it: either it is a register plus `addend`, or it lies at that address. */
interface Binding {
  readonly name: string;
  readonly type: Type;
  readonly offset: number;
  readonly size: number;
  readonly isInMemory: boolean;
  readonly register: string;
  readonly addend: number;
}

type Address = Definition["address"];

const NO_ADDRESS: Address = { base: null, index: null, scale: 1, displacement: 0n, segment: null };
const MOST_STEPS = 8;
/** Expressions are evaluated on made-up registers that lie this far apart, which shows what a result depends on. */
const REGISTER_SPACING = 2n ** 26n;

/** Names the memory that the instructions of one function touch. */
export class FieldNames {
  readonly #cpu: RegisterSet;
  readonly #types: DwarfTypes;
  readonly #definitions: Definitions;
  readonly #bindings = new Map<number, Binding[]>();
  readonly #globals = new Map<Die["unit"], Map<string, Die>>();

  private constructor(
    readonly dso: Dso,
    readonly instructions: readonly Instruction[],
    readonly rowAt: (linkAddress: bigint) => UnwindRow | undefined,
    /** An instruction's address minus its link address. */
    readonly bias: bigint,
  ) {
    this.#cpu = registerSetOf(dso.machine)!;
    this.#types = internalsOf(dso).data.dwarfTypes!;
    this.#definitions = new Definitions(instructions, dso.machine);
  }

  /** Undefined without DWARF, and on CPUs other than x86 and arm64. */
  static of(
    dso: Dso,
    instructions: readonly Instruction[],
    rowAt: FieldNames["rowAt"],
    bias = 0n,
  ): FieldNames | undefined {
    return registerSetOf(dso.machine) && internalsOf(dso).data.tree
      ? new FieldNames(dso, instructions, rowAt, bias)
      : undefined;
  }

  /** What the instruction at `position` touches with one of its accesses or, by default, with the first that has a name. */
  accessed(position: number, only?: MemoryAccess): Field | undefined {
    const accesses = only ? [only] : memoryAccesses(this.instructions[position], this.dso.machine);
    return unlessUnreachable(() =>
      accesses.values().map((access) =>
        fieldAt(this.#originOfAccess(access, position, 0), access.size ?? 1, false)
      ).find(Boolean)
    );
  }

  /** The pointer that a register holds before the instruction at `position` runs. */
  held(position: number, register: string): Origin | undefined {
    return unlessUnreachable(() => this.#originOfRegister(register, position, 0));
  }

  #originOfAccess(address: Address, position: number, steps: number): Origin | undefined {
    const { target } = this.instructions[position];
    // arm64 builds a global's address in two instructions, which the disassembler has already joined.
    const isJoined = this.dso.machine === "EM_AARCH64" && target !== null && address.index === null;
    return isJoined ? this.#global(target, position) : this.#originOf(address, position, steps);
  }

  #originOf(
    { base, index, scale, displacement, segment }: Address,
    position: number,
    steps: number,
  ): Origin | undefined {
    if (segment !== null || steps > MOST_STEPS) return undefined;
    const isIndexed = index !== null;
    if (base === null) {
      const global = this.#global(displacement, position);
      return global && { ...global, isIndexed };
    }
    // Unoptimized code adds an array member's offset to the index.
    const sum = isIndexed ? this.#definitions.of(index, position) : undefined;
    const isBiased = sum && !sum.isLoad && sum.address.base !== null && sum.address.index === null;
    const offset = Number(displacement) + (isBiased ? Number(sum.address.displacement) * scale : 0);
    const { names, stackPointer, framePointer } = this.#cpu;
    const held = this.#originOfRegister(base, position, steps);
    // Elsewhere than in the frame, a variable's place is only where its value has yet to be loaded from.
    const isInFrame = !held?.isPointer && (base === names[stackPointer] || base === names[framePointer]);
    const local = isInFrame &&
      this.#bindingsAt(position).find(({ isInMemory, register, addend, size }) =>
        isInMemory && register === base && addend <= offset && offset < addend + size
      );
    if (local) {
      return {
        name: local.name,
        type: local.type,
        isPointer: false,
        offset: local.offset + offset - local.addend,
        isIndexed,
      };
    }
    if (held) return { ...held, offset: held.offset + offset, isIndexed: isIndexed || held.isIndexed };
    const swapped = isIndexed && scale === 1 ? this.#originOfRegister(index, position, steps) : undefined;
    return swapped && { ...swapped, offset: swapped.offset + Number(displacement), isIndexed };
  }

  #originOfRegister(register: string, position: number, steps: number): Origin | undefined {
    const pointers = this.#bindingsAt(position).filter((each) =>
      !each.isInMemory && each.register === register
    )
      .flatMap(({ name, type, offset, addend }) => {
        const part = partAt(type, offset, { wantsScalar: true });
        const origin = {
          name: name + part.path,
          type: part.type,
          isPointer: true,
          offset: -addend,
          isIndexed: false,
        };
        return pointeeOf(part.type) && part.offset === 0 ? [origin] : [];
      });
    // Several variables may share a register. The one that points to the largest thing tells the most.
    const sizeOf = ({ type, offset }: Origin) => offset === 0 ? pointeeOf(type)!.size ?? 0 : -1;
    // An inlined method's `this` means less to the reader than the object's own name.
    const isThis = ({ name }: Origin) => Number(name === "this");
    if (pointers.length > 0) {
      return pointers.sort((a, b) => sizeOf(b) - sizeOf(a) || isThis(a) - isThis(b))[0];
    }
    const call = this.#definitions.callBehind(register, position);
    if (call !== undefined) return this.#returnedBy(call, steps + 1);
    const definition = this.#definitions.of(register, position);
    if (!definition) return undefined;
    if (!definition.isLoad) return this.#originOf(definition.address, definition.position, steps + 1);
    // Position-independent code loads a global's address from the GOT.
    const [, imported] = /^(.*)@got$/.exec(this.instructions[definition.position].targetName ?? "") ?? [];
    if (imported) return this.#globalNamed(imported, 0, position);
    const origin = this.#originOfAccess(definition.address, definition.position, steps + 1);
    const field = fieldAt(origin, this.#cpu.wordBytes, true);
    return field?.isWhole && pointeeOf(field.type)
      ? { name: field.text, type: field.type, isPointer: true, offset: 0, isIndexed: false }
      : undefined;
  }

  /** The pointer that a direct call returned. Unoptimized C++ reaches through a smart pointer or a vector so. */
  #returnedBy(call: number, steps: number): Origin | undefined {
    const { target, isIndirect } = this.instructions[call];
    const callee = target === null || isIndirect
      ? undefined
      : this.#types.tree.functionsAt(target - this.bias).at(-1);
    const type = callee && this.#types.typeOf(callee);
    if (!type || !pointeeOf(type)) return undefined;
    const prototype = this.#types.typeAt(callee);
    const isMethod = takesThis(prototype);
    const argument = this.#cpu.firstArgument;
    const self = argument && steps <= MOST_STEPS && isMethod
      ? this.#originOf({ ...NO_ADDRESS, base: argument }, call, steps)
      : undefined;
    const size = self && pointeeOf(prototype.parameters()[0].type)?.size;
    const object = size ? fieldAt(self, size, false) : undefined;
    const owner = object?.isWhole ? object.text.replace(/^\*.*/s, "($&)") : undefined;
    const takesMore = prototype.parameters().length > Number(isMethod);
    const called = `${callee.name}(${takesMore ? "..." : ""})`;
    const isSmart = /^operator(->|\*)$/.test(callee.name) && /_ptr/.test(qualifiedName(callee));
    const name = owner === undefined ? called : isSmart ? owner : `${owner}.${called}`;
    return {
      name,
      type: isSmart ? pointeeOf(type)!.pointer() : type,
      isPointer: true,
      offset: 0,
      isIndexed: false,
    };
  }

  #global(address: bigint, position: number): Origin | undefined {
    const { symbol, offset } = this.dso.symbolize(BigInt.asUintN(64, address - this.bias), {
      symbolsOnly: true,
    });
    return symbol ? this.#globalNamed(symbol.name, offset!, position) : undefined;
  }

  /** The function's own unit declares each global that it uses, which saves reading all the others. */
  #globalNamed(name: string, offset: number, position: number): Origin | undefined {
    const unit = this.#scopeAt(position)?.function.unit;
    const die = unit && this.#globals.getOrInsertComputed(unit, () => {
      const variables = unit.withTag(DW_TAG.variable).filter((each) =>
        each.parent?.tag === DW_TAG.compile_unit || each.has(DW_AT.linkage_name)
      );
      return new Map(variables.map((each) => [demangle(each.linkageName ?? each.name), each]));
    }).get(name);
    return die && { name, type: this.#types.typeOf(die), isPointer: false, offset, isIndexed: false };
  }

  #scopeAt(position: number): CodeScope | undefined {
    return scopeAt(this.#types.tree, this.instructions[position].address - this.bias);
  }

  #bindingsAt(position: number): Binding[] {
    return this.#bindings.getOrInsertComputed(position, () => {
      const scope = this.#scopeAt(position);
      const linkAddress = this.instructions[position].address - this.bias;
      return scope?.locals.flatMap(({ die, name }) =>
        unlessUnreachable(() => this.#bindingsOf(die, name, scope, linkAddress)) ?? []
      ) ?? [];
    });
  }

  #bindingsOf(die: Die, name: string, scope: CodeScope, linkAddress: bigint): Binding[] {
    const address = linkAddress + internalsOf(this.dso).debugInfo!.bias;
    const expression = expressionAt(die, DW_AT.location, address);
    if (!expression) return [];
    const { names } = this.#cpu;
    const contextWith = (skew: bigint): ExpressionContext => {
      const register = (number: number) =>
        number < names.length ? BigInt(number + 1) * REGISTER_SPACING + skew : undefined;
      const cfa = () => {
        const row = this.rowAt(linkAddress);
        const base = row && !row.cfaExpression ? register(row.cfaRegister) : undefined;
        return base && base + BigInt(row!.cfaOffset);
      };
      const context = { ...unitContext(die.unit), bias: 0n, register, cfa, memory: () => undefined };
      const base = expressionAt(scope.function, DW_AT.frame_base, address);
      return { ...context, frameBase: () => base && computeValue(base, context) };
    };
    // A result that moves by one when the registers do is a register plus a constant.
    const [pieces, moved] = [0n, 1n].map((skew) => locate(expression, contextWith(skew)));
    const type = this.#types.typeOf(die);
    let end = 0;
    return pieces.flatMap((piece, number) => {
      const size = piece.bitSize === undefined ? type.size ?? 0 : piece.bitSize / 8;
      const common = { name, type, size, offset: (end += size) - size, isInMemory: piece.kind === "address" };
      if (piece.kind === "register") return [{ ...common, register: names[piece.number], addend: 0 }];
      const other = moved[number];
      if (!("value" in piece && other && "value" in other) || other.value - piece.value !== 1n) return [];
      const nearest = (piece.value + REGISTER_SPACING / 2n) / REGISTER_SPACING;
      return [{
        ...common,
        register: names[Number(nearest) - 1],
        addend: Number(piece.value - nearest * REGISTER_SPACING),
      }];
    });
  }
}

function fieldAt(origin: Origin | undefined, size: number, wantsScalar: boolean): Field | undefined {
  if (!origin) return undefined;
  const { name, type, isPointer, offset, isIndexed } = origin;
  const field = (text: string, part: { type: Type; offset: number }) => ({
    text,
    type: part.type,
    isWhole: part.offset === 0,
    origin,
  });
  const whole = isPointer ? pointeeOf(type)! : type;
  const direct = offset >= 0 ? partAt(whole, offset, { size, wantsScalar, isIndexed }) : undefined;
  // A flexible array reaches past the size of its struct.
  const isInside = direct &&
    (offset < (whole.size ?? 0) ||
      (whole.resolved.kind !== "array" && direct.path !== "" && hasOpenEnd(whole)));
  if (isIndexed && isAmbiguous(whole, offset)) return undefined;
  if (isInside && (!isIndexed || direct.path.includes(ANY_INDEX))) {
    return field(isPointer ? pathThrough(name, type, "", direct.path) : name + direct.path, direct);
  }
  const stride = whole.size;
  // clang only declares a class whose vtable is in another binary, but the pointer still has its name.
  if (isPointer && whole.resolved.kind === "fwd" && !isIndexed) {
    return { text: pathThrough(name, type, "", ""), type: whole, isWhole: false, origin };
  }
  if (!isPointer || !stride) return undefined;
  const element = Math.floor(offset / stride);
  // Past the end of a struct there is more often a derived class than a next element.
  if (!isIndexed && element !== 0 && whole.resolved.kind === "struct" && whole.language !== "C") {
    return undefined;
  }
  const part = partAt(whole, offset - element * stride, { size, wantsScalar });
  return field(pathThrough(name, type, isIndexed ? ANY_INDEX : `[${element}]`, part.path), part);
}

function hasOpenEnd(type: Type): boolean {
  return type.members().at(-1)?.type.resolved.length === 0;
}

/** The displacement of `items[index - 1]` lies in the member before the array, so there it proves nothing. */
function isAmbiguous(type: Type, offset: number): boolean {
  return type.members().some((member) => {
    const stride = member.type.resolved.kind === "array" ? member.type.resolved.target!.size ?? 0 : 0;
    return member.offset - stride <= offset && offset < member.offset;
  });
}
