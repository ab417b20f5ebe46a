// The values of a frame's arguments and locals.
import { isDamage, tolerate } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { BuiltinType } from "../../ctype/builtin.ts";
import { partAt, pointeeOf } from "../../ctype/paths.ts";
import type { Type } from "../../ctype/type.ts";
import { integerAt, storageOfPieces } from "../../dso/data/computed.ts";
import { variableOfEntry, variableSeenFrom } from "../../dso/data/variables.ts";
import { internalsOf } from "../../dso/dso.ts";
import type { Local } from "../../dwarf/data/locals.ts";
import type { DwarfTypes } from "../../dwarf/data/types.ts";
import { constantBytesOf, fixedPlaceOf } from "../../dwarf/data/variables.ts";
import { DW_AT, DW_TAG } from "../../dwarf/die/codes.ts";
import type { Die } from "../../dwarf/die/die.ts";
import { typeEntryOf } from "../../dwarf/die/tree.ts";
import { type Answer, OPTIMIZED_OUT, type Piece } from "../../dwarf/expr/expression.ts";
import { Cell, cellsOfValues } from "../../value/cell.ts";
import type { Storage } from "../../value/scope.ts";
import { makeValue, Value } from "../../value/value.ts";
import { storageIn } from "../values/scope.ts";
import { Activation } from "./activation.ts";
import type { UnwoundStack } from "./unwound.ts";

/** An argument or a local variable of a stack frame. */
export interface FrameVariable {
  readonly name: string;
  readonly kind: "argument" | "local";
  /** Which of the frame's `frames` it belongs to. 0 is the innermost inlined call. */
  readonly depth: number;
  /** If it cannot be known, its `reason` says why. */
  readonly value: Value;
}

const ALIASES: readonly number[] = [DW_TAG.typedef, DW_TAG.const_type, DW_TAG.volatile_type];
const DW_OP_FBREG = 0x91;

/** The variables of one frame, or only the innermost that has a name. */
export function variablesOf(stack: UnwoundStack, index: number, name?: string): FrameVariable[] {
  const frame = Activation.of(stack, index);
  const locals = frame?.place.scope.locals ?? [];
  // A function's arguments are listed first, but its locals hide them.
  const byNearness = (a: Local, b: Local) => a.depth - b.depth || Number(a.isArgument) - Number(b.isArgument);
  const wanted = name === undefined
    ? locals
    : locals.filter((local) => local.name === name).sort(byNearness).slice(0, 1);
  return wanted.map((local) => ({
    name: local.name,
    kind: local.isArgument ? "argument" : "local",
    depth: local.depth,
    value: new VariableReader(frame!.renewed()).valueOf(local),
  }));
}

/**
 * What a name means in a frame's source: a variable of the frame, a member of `this`, or a global or static that
 * its source file has. Undefined if it is none of these.
 */
export function valueSeenIn(stack: UnwoundStack, index: number, name: string): Value | undefined {
  const own = (wanted: string) => variablesOf(stack, index, wanted)[0]?.value;
  const local = own(name);
  const place = Activation.of(stack, index)?.place;
  if (local || !place) return local;
  const self = own("this");
  const member = self && pointeeOf(self.type) && cellsOfValues.get(self).target().member(name);
  if (member) return new Value(member);
  const { dso, linkAddress } = place;
  const { context, thread } = stack;
  const tree = internalsOf(dso).data.tree!;
  const found = tolerate(tree.warnings, () => variableSeenFrom(dso, tree.functionsAt(linkAddress)[0], name));
  const options = { thread: thread.id };
  if (typeof found === "string") return context.scope().findVariable(found, options);
  return found && makeValue(found.type, storageIn(context.space, dso, found, options), context.scope());
}

class VariableReader {
  readonly #types: DwarfTypes;

  constructor(readonly frame: Activation) {
    this.#types = internalsOf(frame.place.dso).data.dwarfTypes!;
  }

  valueOf({ die }: Local): Value {
    const { context, thread } = this.frame.stack;
    let type: Type = new BuiltinType(this.#types.origin);
    const storage = orReason(() => {
      type = this.#types.typeOf(die);
      const sized = this.#withLengths(typeEntryOf(die), 0);
      if (typeof sized === "string") return { reason: sized };
      type = sized ?? type;
      if (!fixedPlaceOf(die)?.isThreadLocal) return this.#storageOf(die, type);
      const { dso } = this.frame.place;
      return storageIn(context.space, dso, variableOfEntry(dso, die), { thread: thread.id });
    });
    return makeValue(type, storage, context.scope());
  }

  #storageOf(die: Die, type: Type): Storage {
    const { frame } = this;
    const size = type.size ?? 0;
    const holder = die.holderOf(DW_AT.location);
    const pieces = holder && frame.locate(holder, DW_AT.location);
    if (!pieces) {
      const bytes = constantBytesOf(die, size);
      return bytes ? { bytes } : { reason: OPTIMIZED_OUT };
    }
    if (this.#isUnset(holder, pieces[0])) return { reason: "not set yet: the function is in its prologue" };
    // clang describes only the 80 bits that an x87 `long double` uses, and not its padding.
    const isExtended = type.resolved.kind === "float" && pieces.length === 1 && pieces[0].bitSize === 80;
    return storageOfPieces(isExtended ? [{ ...pieces[0], bitSize: undefined }] : pieces, size, {
      byteOrder: frame.byteOrder,
      memory: frame.memory,
      register: (number) => frame.register(number),
      registerBytes: (number) => frame.registerBytes(number),
      targetOf: ({ entryOffset, offset }, bitOffset) => {
        const target = pointeeOf(partAt(type, Math.floor(bitOffset / 8), { wantsScalar: true }).type);
        return target &&
          (() =>
            this.#implicitTarget(() => holder.unit.tree.atOffset(entryOffset, holder.unit), offset, target));
      },
    });
  }

  /** Unoptimized code gives a variable one stack slot for the whole function, also before the prologue fills it. */
  #isUnset(holder: Die, piece: Piece): boolean {
    const { stack, index, place } = this.frame;
    const isInSlot = (die: Die) => die.block(DW_AT.location)?.[0] === DW_OP_FBREG;
    return !stack.isAfterCall(index) && piece.kind === "address" && isInSlot(holder) &&
      piece.value < (stack.cfa(index) ?? 0n) &&
      place.scope.locals.every(({ die, isArgument }) => !isArgument || isInSlot(die)) && place.isInPrologue;
  }

  /** What a pointer that the optimizer removed would point to: a part of another variable, or of a constant. */
  #implicitTarget(entry: () => Die, offset: number, type: Type): Value {
    const scope = this.frame.stack.context.scope();
    const storage = orReason(() => {
      const die = entry();
      if (offset < 0 || offset > LIMITS.piecedValueBytes) return { reason: OPTIMIZED_OUT };
      if (typeEntryOf(die)) return this.#storageOf(die, this.#types.typeOf(die));
      const [piece] = this.frame.locate(die, DW_AT.location) ?? [];
      return piece?.kind === "bytes" ? { bytes: piece.bytes } : { reason: OPTIMIZED_OUT };
    });
    return new Value(Cell.of(type, storage, scope).part(type, "reason" in storage ? 0 : 8 * offset));
  }

  /** The type of a variable-length array in this call, or why it is not known. Undefined for any other type. */
  #withLengths(entry: Die | undefined, depth: number): Type | string | undefined {
    if (!entry || depth > LIMITS.valueDepth) return undefined;
    if (ALIASES.includes(entry.tag)) return this.#withLengths(typeEntryOf(entry), depth + 1);
    if (entry.tag !== DW_TAG.array_type) return undefined;
    const dimensions = entry.children().filter(({ tag }) => tag === DW_TAG.subrange_type);
    const boundOf = (die: Die) => die.has(DW_AT.count) ? DW_AT.count : DW_AT.upper_bound;
    const inner = this.#withLengths(typeEntryOf(entry), depth + 1);
    const isFixed = (die: Die) => !die.has(boundOf(die)) || die.integer(boundOf(die)) !== undefined;
    if (inner === undefined && dimensions.every(isFixed)) return undefined;
    let type = inner ?? this.#types.typeOf(entry);
    for (const die of dimensions.reverse()) {
      if (typeof type === "string") break;
      const bound = this.#bound(die, boundOf(die));
      if (typeof bound !== "bigint") return `its length is not known: ${bound ?? OPTIMIZED_OUT}`;
      const first = die.integer(DW_AT.lower_bound) ?? 0n;
      const length = Number(
        BigInt.asUintN(8 * this.#types.origin.pointerSize, die.has(DW_AT.count) ? bound : bound + 1n - first),
      );
      type = Number.isSafeInteger(8 * length * (type.size || 1))
        ? type.array(length)
        : "its length makes no sense";
    }
    return type;
  }

  /** A bound is a constant, an expression, or a variable that the compiler made for it. */
  #bound(die: Die, code: number): Answer {
    if (die.block(code)) return this.frame.compute(die, code);
    const constant = die.integer(code);
    const variable = constant === undefined ? die.reference(code) : undefined;
    if (!variable) return constant;
    // In a copy of an inlined function, the type refers to the original's variable.
    const copy = this.frame.place.scope.locals.find((local) => variable.equals(local.die.origin))?.die ??
      variable;
    const type = this.#types.typeOf(variable);
    const storage = this.#storageOf(copy, type);
    if ("address" in storage) return integerAt(this.frame, storage.address, Math.min(type.size ?? 0, 8));
    const cell = Cell.of(type, storage, this.frame.stack.context.scope());
    return cell.absence ?? cell.integer();
  }
}

/** Damaged debug information costs one variable, not the frame. */
function orReason(read: () => Storage): Storage {
  try {
    return read();
  } catch (error) {
    if (isDamage(error)) return { reason: `unreadable: ${error.message}` };
    throw error;
  }
}
