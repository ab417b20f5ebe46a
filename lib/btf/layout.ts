import { stepCounter } from "./scalar.ts";
import type { BtfMember, BtfType } from "./type.ts";

/** Bits of a struct or union that no member uses. */
export interface BtfHole {
  /** From the start of the outermost struct. */
  readonly bitOffset: number;
  readonly bitSize: number;
}

/** A member in a layout, with offsets from the start of the outermost struct. */
export interface BtfLayoutMember extends BtfMember {
  /** The unused bits between it and the next member, or the end; else null. */
  readonly hole: BtfHole | null;
  /** For a member of an anonymous struct or union type, that type's layout; else null. */
  readonly layout: BtfLayout | null;
}

/** Where each member of a struct or union lies, and what is left unused. */
export interface BtfLayout {
  readonly size: number;
  readonly members: readonly BtfLayoutMember[];
  /** The gaps before and between its own members. */
  readonly holes: readonly BtfHole[];
  /** The gap at its end, or null. */
  readonly padding: BtfHole | null;
}

export function layoutOf(root: BtfType): BtfLayout {
  const step = stepCounter(root, root.members().length);

  function build(type: BtfType, start: number, depth: number): BtfLayout {
    const gap = (from: number, to: number) =>
      to > from ? { bitOffset: start + from, bitSize: to - from } : null;
    const size = type.size!;
    const ordered = type.members().toSorted((a, b) => a.bitOffset - b.bitOffset);
    let end = 0;
    const members = ordered.map((member, index): BtfLayoutMember => {
      step(depth);
      end = Math.max(end, member.bitOffset + (member.bitSize ?? member.size * 8));
      const bitOffset = start + member.bitOffset;
      const inner = member.name === "" ? member.type.resolved : member.type;
      const isInline = (inner.kind === "struct" || inner.kind === "union") && (!inner.name || !member.name);
      const layout = isInline ? build(inner, bitOffset, depth + 1) : null;
      // A union's members all start at 0, so only the last is followed by a gap.
      const hole = gap(end, ordered[index + 1]?.bitOffset ?? size * 8);
      return { ...member, bitOffset, offset: Math.floor(bitOffset / 8), hole, layout };
    });
    const between = [gap(0, ordered[0]?.bitOffset ?? 0), ...members.slice(0, -1).map(({ hole }) => hole)];
    return { size, members, holes: between.filter((hole) => hole !== null), padding: gap(end, size * 8) };
  }

  return build(root, 0, 0);
}
