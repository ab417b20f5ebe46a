// C++'s pointers to members, by the Itanium ABI.
import { unlessUnreachable } from "../bytes/error.ts";
import { withoutAliases } from "../ctype/parts.ts";
import { partAt } from "../ctype/paths.ts";
import type { Cell } from "./cell.ts";

/** These CPUs' code may be at odd addresses, so the mark of a virtual function is in the second word. */
const MARKED_IN_ADJUSTMENT = ["EM_ARM", "EM_AARCH64", "EM_MIPS"];

/** Such as `&Order::cents`, or `NULL`. Undefined if the member has no name that can be found. */
export function memberPointerText(cell: Cell): string | undefined {
  const { name: owner, target, origin } = cell.type.resolved;
  const wordAt = (index: number) => cell.part(target!.pointer(), 8 * index * origin.pointerSize).integer();
  if (withoutAliases(target!).kind !== "func_proto") {
    const offset = Number(BigInt.asIntN(8 * origin.pointerSize, wordAt(0)));
    if (offset === -1) return "NULL";
    const whole = unlessUnreachable(() => cell.scope.types.findType(owner));
    const part = whole && offset >= 0
      ? partAt(whole, offset, { size: target!.size ?? 1, wantsScalar: true })
      : undefined;
    const [, member] = part?.path.split(/[.[]/) ?? [];
    return member && part!.offset === 0 ? `&${owner}::${member}` : undefined;
  }
  const isMarkApart = MARKED_IN_ADJUSTMENT.includes(cell.scope.machine);
  if (wordAt(isMarkApart ? 1 : 0) % 2n === 1n) {
    return `&virtual ${owner} slot ${wordAt(0) / BigInt(origin.pointerSize)}`;
  }
  if (wordAt(0) === 0n) return "NULL";
  const symbol = cell.scope.symbolAt(wordAt(0));
  return symbol && `&${symbol.name}`;
}
