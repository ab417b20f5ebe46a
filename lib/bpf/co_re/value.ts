import type { CoreKind } from "../../btf/ext.ts";
import { tableOf } from "../../btf/store.ts";
import type { BtfType } from "../../btf/type.ts";
import { innermostType } from "../../ctype/parts.ts";
import type { ByteOrder } from "../../bytes/cursor.ts";
import type { CoreAccess } from "./access.ts";

/** The value that a relocation has in one set of types: the object's own, or the kernel's. */
export interface CoreAnswer {
  /** As 64 unsigned bits. */
  readonly value: bigint;
  /** Whether a compiler must have put the same value in the instruction. Bitfields leave it a choice. */
  readonly isExact: boolean;
  /** For the offset of a whole field: what a load or store there moves, such as an array's element. */
  readonly moved?: BtfType;
}

export function bitOffsetOf({ root, rootIndex, steps }: CoreAccess): number {
  return steps.reduce(
    (sum, { owner, member, index }) => sum + (member?.bitOffset ?? index * sizeOf(owner.target!) * 8),
    rootIndex === 0 ? 0 : rootIndex * sizeOf(root) * 8,
  );
}

function sizeOf(type: BtfType): number {
  return type.size ?? tableOf(type.btf).fail(`${type} has no size`);
}

export function answerOf(access: CoreAccess, kind: CoreKind, byteOrder: ByteOrder): CoreAnswer {
  switch (kind) {
    case "field_exists":
    case "type_exists":
    case "type_matches":
    case "enumval_exists":
      return answer(1);
    case "local_type_id":
    case "target_type_id":
      // Linking objects renumbers their types, and leaves the instruction as it was.
      return answer(access.root.id, false);
    case "type_size":
      return answer(sizeOf(access.root));
    case "enumval_value": {
      // libbpf widens a 32-bit value with its sign, even that of an unsigned enum.
      const { value } = access.enumerator!;
      return answer(access.root.resolved.kind === "enum" ? BigInt.asIntN(32, value) : value);
    }
    default:
      return fieldAnswer(access, kind, byteOrder);
  }
}

function answer(value: number | bigint, isExact = true, moved?: BtfType): CoreAnswer {
  return { value: BigInt.asUintN(64, BigInt(value)), isExact, moved };
}

function fieldAnswer(access: CoreAccess, kind: CoreKind, byteOrder: ByteOrder): CoreAnswer {
  const last = access.steps.at(-1);
  const type = (last ? last.member?.type ?? last.owner.target! : access.root).resolved;
  const bitOffset = bitOffsetOf(access);
  const bitSize = last?.member?.bitSize ?? null;
  const isWhole = bitSize === null;
  const load = isWhole
    ? { offset: Math.floor(bitOffset / 8), size: sizeOf(type) }
    : loadOf(type, bitOffset, bitSize);
  if (kind === "byte_off") return answer(load.offset, isWhole, isWhole ? innermostType(type) : undefined);
  if (kind === "byte_sz") return answer(load.size, isWhole);
  if (!last?.member) tableOf(type.btf).fail(`an array element has no ${kind}`);
  if (kind === "signed") return answer(Number(type.isSigned));
  // The two shifts bring the field from a zero-extended 64-bit load to the register's low end.
  const width = bitSize ?? load.size * 8;
  const before = bitOffset - load.offset * 8;
  if (kind === "rshift_u64") return answer((64 - width) >>> 0);
  return answer((byteOrder === "little" ? 64 - before - width : 64 - load.size * 8 + before) >>> 0, isWhole);
}

/** The smallest aligned load, of the bitfield's type or wider, that holds all of it. */
function loadOf(type: BtfType, bitOffset: number, bitSize: number): { offset: number; size: number } {
  for (let size = sizeOf(type);; size *= 2) {
    const offset = Math.floor(bitOffset / 8 / size) * size;
    if (bitOffset + bitSize <= (offset + size) * 8) return { offset, size };
    if (size >= 8 || size === 0) {
      tableOf(type.btf).fail(`the bitfield at bit ${bitOffset} fits no 8-byte load`);
    }
  }
}
