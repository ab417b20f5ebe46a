import type { FlatTypes } from "../table/flat_types.ts";
import {
  ARRAY,
  FLOAT,
  HEAD_WORDS,
  INT,
  isComposite,
  isEnum,
  isQualifier,
  PTR,
  TYPEDEF,
  UNION,
} from "../table/kinds.ts";

/** Flags kept with a struct's alignment: it must be packed, or it needs padding or reordered members. */
const [IS_PACKED, IS_IRREGULAR, ALIGNMENT] = [0x80, 0x40, 0x3f];
/** Longer gaps are filled with an array, not with a line for every 64 bits. */
const LONGEST_BITFIELD_PADDING = 4096 * 8;

/**
 * How a C compiler would lay out the types as we write them. BTF has offsets but no attributes, so `packed`
 * and padding are inferred: whatever the natural rules would not reproduce.
 */
export class NaturalLayout {
  /** The size in bytes of each type, by its id. */
  readonly #sizes: Uint32Array;
  readonly #alignments: Uint8Array;

  constructor(readonly types: FlatTypes, readonly pointerSize: number) {
    this.#sizes = new Uint32Array(types.kinds.length);
    this.#alignments = new Uint8Array(types.kinds.length).fill(1);
  }

  isPacked(id: number): boolean {
    return (this.#alignments[id] & IS_PACKED) !== 0;
  }

  isRegular(id: number): boolean {
    return (this.#alignments[id] & IS_IRREGULAR) === 0;
  }

  /** Works out a type's size and alignment. The types that it holds by value must be measured first. */
  measure(id: number): void {
    const { kinds, starts, words } = this.types;
    const kind = kinds[id];
    const start = starts[id];
    let size = words[start + 2] >>> 0;
    let alignment = 1;
    if (kind === PTR) {
      size = alignment = this.pointerSize;
    } else if (kind === TYPEDEF || kind === ARRAY || isQualifier(kind)) {
      const target = words[start + (kind === ARRAY ? 3 : 2)];
      size = this.#sizes[target] * (kind === ARRAY ? words[start + 5] >>> 0 : 1);
      alignment = this.#alignments[target] & ALIGNMENT;
    } else if (isComposite(kind)) {
      alignment = this.#measureMembers(start, kind === UNION, size);
    } else if (kind === INT || kind === FLOAT || isEnum(kind)) {
      if (hasCType(kind, size)) alignment = size;
    } else {
      size = 0;
    }
    this.#sizes[id] = size;
    this.#alignments[id] = alignment;
  }

  #measureMembers(start: number, isUnion: boolean, size: number): number {
    const { words, strings } = this.types;
    const hasBitfields = words[start + 1] < 0;
    let widest = 1;
    let end = 0;
    // 32-bit ABIs differ in how they align 8-byte members, so no gap is left to the compiler there.
    let marks = this.pointerSize === 8 ? 0 : IS_IRREGULAR;
    for (let at = start + HEAD_WORDS, left = words[start + 1] & 0xffffff; left > 0; left--, at += 3) {
      if (strings[words[at]] === 0 && !this.#isAnonymous(at)) {
        marks |= IS_IRREGULAR;
        continue;
      }
      const type = words[at + 1];
      const alignment = this.#alignments[type] & ALIGNMENT;
      const bitSize = hasBitfields ? words[at + 2] >>> 24 : 0;
      const offset = isUnion ? 0 : bitOffset(words[at + 2], hasBitfields);
      if (!isUnion && naturalOffset(end, alignment, bitSize) !== offset) {
        marks |= naturalOffset(offset, alignment, bitSize) === offset
          ? IS_IRREGULAR
          : IS_IRREGULAR | IS_PACKED;
      }
      widest = Math.max(widest, alignment);
      end = Math.max(end, offset + (bitSize || this.#sizes[type] * 8));
    }
    if (size % widest !== 0 || marks & IS_PACKED) return 1 | IS_IRREGULAR | IS_PACKED;
    return widest | marks | (naturalOffset(end, widest, 0) < size * 8 ? IS_IRREGULAR : 0);
  }

  /** An unnamed member is padding, unless it is a struct or union. */
  #isAnonymous(at: number): boolean {
    const { table, kinds, words } = this.types;
    return isComposite(kinds[words[at + 1]]) || isComposite(table.kind(table.resolve(words[at + 1])));
  }

  /** The lines of an irregular struct or union: where a member's words are, or the text of some padding. */
  linesOf(id: number): (number | string)[] {
    const { kinds, starts, words, strings } = this.types;
    const isUnion = kinds[id] === UNION;
    const hasBitfields = words[starts[id] + 1] < 0;
    const alignsItself = !this.isPacked(id) && this.pointerSize === 8;
    const lines: (number | string)[] = [];
    const members = membersByOffset(this.types, id);
    let end = 0;
    for (let index = 0; index < members.length; index++) {
      const at = members[index];
      const offset = isUnion ? 0 : bitOffset(words[at + 2], hasBitfields);
      // The variants of a Rust enum overlap, as C's members cannot.
      if ((offset < end && !isUnion) || (strings[words[at]] === 0 && !this.#isAnonymous(at))) continue;
      const type = words[at + 1];
      const bitSize = hasBitfields ? words[at + 2] >>> 24 : 0;
      const natural = alignsItself ? naturalOffset(end, this.#alignments[type] & ALIGNMENT, bitSize) : end;
      if (offset > end && natural !== offset) this.#pad(lines, id, end, offset);
      lines.push(at);
      end = Math.max(end, offset + (bitSize || this.#sizes[type] * 8));
    }
    const size = this.#sizes[id] * 8;
    if (naturalOffset(end, alignsItself ? this.#alignments[id] & ALIGNMENT : 1, 0) >= size) return lines;
    if (!isUnion) return this.#pad(lines, id, end, size);
    return [...lines, "struct {", ...this.#pad([], id, 0, size).map((line) => `\t${line}`), "};"];
  }

  /** Adds unnamed bitfields that cross no boundary of their type: they add no name, and no alignment. */
  #pad(lines: (number | string)[], id: number, from: number, to: number): (number | string)[] {
    const widest = this.pointerSize === 8 ? "long" : "long long";
    const whole = this.pointerSize === 8 ? "long: 64;" : "long long: 64;";
    for (let at = from, width; at < to; at += width) {
      if (to - at > LONGEST_BITFIELD_PADDING && at % 8 === 0) {
        width = to - at - to % 8;
        lines.push(`char __padding_${id}_${at / 8}[${width / 8}];`);
        continue;
      }
      width = Math.min(to - at, 64 - at % 64);
      const differing = (at % 64) ^ (at % 64 + width - 1);
      const type = differing < 8 ? "char" : differing < 16 ? "short" : differing < 32 ? "int" : widest;
      lines.push(width === 64 ? whole : `${type}: ${width};`);
    }
    return lines;
  }
}

function bitOffset(word: number, hasBitfields: boolean): number {
  return hasBitfields ? word & 0xffffff : word >>> 0;
}

/** The position of each member's record, sorted by offset. Rust's members are not in the order of their offsets. */
function membersByOffset({ kinds, starts, words }: FlatTypes, id: number): number[] {
  const start = starts[id];
  const hasBitfields = words[start + 1] < 0;
  const members: number[] = [];
  let isInOrder = true;
  for (let at = start + HEAD_WORDS, left = words[start + 1] & 0xffffff, last = 0; left > 0; left--, at += 3) {
    const offset = bitOffset(words[at + 2], hasBitfields);
    if (offset < last) isInOrder = false;
    last = offset;
    members.push(at);
  }
  if (isInOrder || kinds[id] === UNION) return members;
  return members.sort((a, b) =>
    bitOffset(words[a + 2], hasBitfields) - bitOffset(words[b + 2], hasBitfields)
  );
}

/** Whether C has a scalar of this size on every 64-bit target. BPF's `long double` is a `double`. */
export function hasCType(kind: number, size: number): boolean {
  if (size === 4 || size === 8) return true;
  return kind !== FLOAT && (size === 1 || size === 2 || (size === 16 && kind === INT));
}

/** The bit at which a member lands when the one before it ends at bit `end`. */
function naturalOffset(end: number, alignment: number, bitSize: number): number {
  const unit = alignment * 8;
  const into = end & (unit - 1);
  return into === 0 || (bitSize > 0 && into + bitSize <= unit) ? end : end - into + unit;
}
