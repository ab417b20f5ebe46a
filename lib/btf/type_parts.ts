// Lookups within one type that the library needs, and that `BtfType` does not offer to users.
import { storeOf } from "./store.ts";
import type { BtfMember, BtfType } from "./type.ts";

/** One member of a struct or union, without decoding the others. */
export function memberAt({ btf, id }: BtfType, index: number): BtfMember {
  const store = storeOf(btf);
  const { table } = store;
  const type = store.typeAt(table.memberType(id, index));
  const bitOffset = table.memberBitOffset(id, index);
  const bitSize = table.memberBitSize(id, index) || null;
  const name = table.memberName(id, index);
  return { name, type, offset: Math.floor(bitOffset / 8), size: type.size ?? 0, bitOffset, bitSize };
}

/** `struct`, `union` or `enum`, for the kinds that C names with one, and otherwise the kind. */
export function keyword(type: BtfType): string {
  return type.keyword ?? type.kind;
}
