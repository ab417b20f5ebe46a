import { isComposite, virtualBasesOf } from "./parts.ts";
import type { Layout, LayoutMember, Member } from "./records.ts";
import { stepCounter } from "./scalar.ts";
import type { Type } from "./type.ts";

/** The bases that have a fixed place, then the members. A Rust enum has its discriminant and its cases. */
function partsOf(type: Type): (Member & { isBase?: boolean })[] {
  const bases = type.bases().flatMap(({ type, offset }) =>
    offset === null
      ? []
      : [{ name: "", type, offset, size: type.size ?? 0, bitOffset: 8 * offset, bitSize: null, isBase: true }]
  );
  const { discriminant, cases = [] } = type.variants() ?? {};
  return [...bases, ...type.members(), ...discriminant ? [discriminant] : [], ...cases];
}

export function layoutOf(root: Type): Layout {
  const step = stepCounter(root, partsOf(root).length);

  function build(type: Type, start: number, depth: number): Layout {
    const gap = (from: number, to: number) =>
      to > from ? { bitOffset: start + from, bitSize: to - from } : null;
    const size = type.size ?? 0;
    const ordered = partsOf(type).sort((a, b) => a.bitOffset - b.bitOffset);
    // What follows the members of a class with virtual bases is those bases.
    const virtualBases = virtualBasesOf(type);
    const lastBit = virtualBases.length > 0 ? 0 : size * 8;
    let end = 0;
    const members = ordered.map((member, index): LayoutMember => {
      step(depth);
      const next = ordered[index + 1]?.bitOffset ?? lastBit;
      // How much a class takes is not known if it is only declared, so nothing after it counts as unused.
      const isUnknown = member.size === 0 && member.type.size === null && type.language !== "C";
      end = Math.max(end, isUnknown ? next : member.bitOffset + (member.bitSize ?? member.size * 8));
      const bitOffset = start + member.bitOffset;
      const inner = member.name === "" ? member.type.resolved : member.type;
      const isInline = isComposite(inner) && (!inner.name || !member.name) && !member.isBase;
      const layout = isInline ? build(inner, bitOffset, depth + 1) : null;
      // A union's members all start at 0, so only the last is followed by a gap.
      return { ...member, bitOffset, offset: Math.floor(bitOffset / 8), hole: gap(end, next), layout };
    });
    const between = [gap(0, ordered[0]?.bitOffset ?? 0), ...members.slice(0, -1).map(({ hole }) => hole)];
    const holes = between.filter((hole) => hole !== null);
    return {
      size,
      members,
      holes,
      padding: gap(end, lastBit),
      ...virtualBases.length > 0 && { virtualBases },
    };
  }

  return build(root, 0, 0);
}
