// Lookups within one type that the library needs, and that `BtfType` does not offer to users.
import { storeOf, tableOf } from "./store.ts";
import type { BtfMember, BtfType } from "./type.ts";

/** The type behind typedefs, qualifiers and array dimensions. */
export function innermostType(outer: BtfType): BtfType {
  let type = outer.resolved;
  for (let depth = 0; type.kind === "array"; type = type.target!.resolved) {
    tableOf(outer.btf).checkDepth(++depth, outer.id);
  }
  return type;
}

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

/** The member of exactly this name, also within anonymous members. `firstBit` is added to its offset. */
export function memberNamed(root: BtfType, name: string, firstBit = 0): BtfMember | undefined {
  const seen = new Set<BtfType>();
  function search(owner: BtfType, start: number, depth: number): BtfMember | undefined {
    if (seen.has(owner.resolved)) return undefined;
    seen.add(owner.resolved);
    tableOf(owner.btf).checkDepth(depth, owner.id);
    for (const member of owner.members()) {
      const bitOffset = start + member.bitOffset;
      if (member.name === name) return { ...member, bitOffset, offset: Math.floor(bitOffset / 8) };
      const inner = member.name === "" && search(member.type, bitOffset, depth + 1);
      if (inner) return inner;
    }
  }
  return search(root, firstBit, 0);
}

const namesByValue = new WeakMap<BtfType, Map<bigint, string>>();

/** The first name that an enum has for a value. */
export function enumeratorName(type: BtfType, value: bigint): string | undefined {
  let names = namesByValue.get(type);
  if (!names) {
    names = new Map(type.enumerators().toReversed().map((each) => [each.value, each.name]));
    namesByValue.set(type, names);
  }
  return names.get(value);
}
