import type { BtfType } from "../../btf/type.ts";
import type { ByteOrder } from "../../bytes/cursor.ts";
import { viewOf } from "../../bytes/source.ts";
import type { CoreResult } from "./resolve.ts";
import { CLASS, FROM_REGISTER, OPCODE } from "../isa/slots.ts";

/** A poisoned instruction calls this helper, which no kernel has: "bad relo". The verifier names it if reached. */
const CORE_POISON = 0xbad2310;

const { CALL, LOAD_WIDE } = OPCODE;
const { LDX, ST, STX, ALU, ALU64 } = CLASS;
const SIZE_MASK = 0x18;
/** The bytes that BPF_W, BPF_H, BPF_B and BPF_DW move. */
const SIZES = [4, 2, 1, 8];

/**
 * Changes the instruction at byte `offset` of `code` as the loader would, and returns the final result: the
 * instruction itself can turn a resolved relocation into a poisoned or an invalid one.
 */
export function patchCore(
  code: Uint8Array,
  offset: number,
  byteOrder: ByteOrder,
  result: CoreResult,
): CoreResult {
  if (result.outcome === "ambiguous" || result.outcome === "invalid") return result;
  const invalid = (reason: string): CoreResult => ({ outcome: "invalid", reason });
  const opcode = code[offset];
  const length = opcode === LOAD_WIDE ? 16 : 8;
  if (offset % 8 !== 0 || offset + length > code.length) return invalid("it is not at an instruction");
  const view = viewOf(code.subarray(offset, offset + length));
  const little = byteOrder === "little";
  const poison = (reason: string | null): CoreResult => {
    // The second half of a 16-byte load would be an unknown opcode by itself, even where it is not reached.
    for (let half = 0; half < length; half += 8) {
      view.setUint32(half, CALL << 24);
      view.setUint32(half + 4, CORE_POISON, little);
    }
    return { outcome: "poisoned", reason };
  };
  if (result.outcome === "poisoned") return poison(result.reason);

  const [local, target] = [result.local!, result.target!];
  const differs = (found: bigint) => local.isExact && found !== local.value;
  const stale = (found: bigint) =>
    invalid(`the instruction holds ${found}, but the object's types give ${local.value}`);
  const instructionClass = opcode & 7;

  if (opcode === LOAD_WIDE) {
    const found = (BigInt(view.getUint32(12, little)) << 32n) | BigInt(view.getUint32(4, little));
    if (differs(found)) return stale(found);
    view.setUint32(4, Number(target.value & 0xffffffffn), little);
    view.setUint32(12, Number(target.value >> 32n), little);
  } else if ((instructionClass === ALU || instructionClass === ALU64) && !(opcode & FROM_REGISTER)) {
    const found = BigInt.asUintN(64, BigInt(view.getInt32(4, little)));
    if (differs(found)) return stale(found);
    view.setUint32(4, Number(target.value & 0xffffffffn), little);
  } else if (instructionClass === LDX || instructionClass === ST || instructionClass === STX) {
    const found = BigInt(view.getInt16(2, little));
    if (differs(found)) return stale(found);
    if (target.value > 0x7fffn) return invalid(`offset ${target.value} does not fit a load or store`);
    const [before, after] = [local.moved?.size ?? 0, target.moved?.size ?? 0];
    if (before !== after) {
      if (!canResize(local.moved, target.moved)) {
        const kernel = target.moved ? `${after} bytes` : "a bitfield";
        const object = local.moved ? `${before} bytes` : "a bitfield";
        return poison(`the field is ${kernel} in the kernel, but is accessed directly as ${object}`);
      }
      if (SIZES[(opcode & SIZE_MASK) >> 3] !== before || !SIZES.includes(after)) {
        return invalid(`the access cannot be changed from ${before} to ${after} bytes`);
      }
      view.setUint8(0, (opcode & ~SIZE_MASK) | (SIZES.indexOf(after) << 3));
    }
    view.setInt16(2, Number(target.value), little);
  } else {
    return invalid(`an instruction of opcode 0x${opcode.toString(16)} cannot be relocated`);
  }
  return result;
}

/** Loads extend with zeros, which keeps the value of pointers and unsigned integers only. */
function canResize(local?: BtfType, target?: BtfType): boolean {
  if (!local || !target || local.kind !== target.kind) return false;
  return local.kind === "ptr" || (local.kind === "int" && !local.isSigned && !target.isSigned);
}
