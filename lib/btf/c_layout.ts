import { ARRAY, FLOAT, INT, isComposite, isEnum, PTR, UNION } from "./kinds.ts";
import type { TypeTable } from "./table.ts";

const PACKED = 0x80;

/**
 * How a C compiler would lay out the types as we write them. BTF has offsets but no attributes, so `packed`
 * and padding are inferred: whatever the natural rules would not reproduce.
 */
export class NaturalLayout {
  /** By id: the alignment in bytes, with PACKED; 0 until it is known. */
  readonly #alignments: Uint8Array;

  constructor(readonly table: TypeTable, readonly pointerSize: number) {
    this.#alignments = new Uint8Array(table.endId);
  }

  alignmentOf(id: number, depth = 0): number {
    return (this.#alignments[id] ||= this.#infer(id, depth)) & ~PACKED;
  }

  isPacked(id: number): boolean {
    this.alignmentOf(id);
    return this.#alignments[id] >= PACKED;
  }

  /** Whether a member is written: an unnamed one is padding, unless it is a struct or union. */
  isWritten(id: number, index: number): boolean {
    const { table } = this;
    return table.isMemberNamed(id, index) ||
      isComposite(table.kind(table.resolve(table.memberType(id, index))));
  }

  #infer(typeId: number, depth: number): number {
    const { table } = this;
    table.checkDepth(depth, typeId);
    const id = table.resolve(typeId);
    if (id !== typeId) return this.alignmentOf(id, depth + 1);
    const kind = table.kind(id);
    if (kind === PTR) return this.pointerSize;
    if (kind === ARRAY) return this.alignmentOf(table.target(id), depth + 1);
    const size = table.statedSize(id);
    if (kind === INT || kind === FLOAT || isEnum(kind)) return hasCType(kind, size) ? size : 1;
    if (!isComposite(kind)) return 1;
    let widest = 1;
    let isNatural = true;
    for (let index = 0, count = table.count(id); index < count; index++) {
      if (!this.isWritten(id, index)) continue;
      const alignment = this.alignmentOf(table.memberType(id, index), depth + 1);
      if (alignment > widest) widest = alignment;
      if (kind === UNION) continue;
      const offset = table.memberBitOffset(id, index);
      if (naturalOffset(offset, alignment, table.memberBitSize(id, index)) !== offset) isNatural = false;
    }
    return isNatural && size % widest === 0 ? widest : 1 | PACKED;
  }
}

/** Whether C has a scalar of this size on every 64-bit target. BPF's `long double` is a `double`. */
export function hasCType(kind: number, size: number): boolean {
  if (size === 4 || size === 8) return true;
  return kind !== FLOAT && (size === 1 || size === 2 || (size === 16 && kind === INT));
}

/** The bit at which a member lands when the one before it ends at bit `end`. */
export function naturalOffset(end: number, alignment: number, bitSize: number): number {
  const unit = alignment * 8;
  const into = end % unit;
  return into === 0 || (bitSize > 0 && into + bitSize <= unit) ? end : end - into + unit;
}
