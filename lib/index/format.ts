// What the reader and the writer of an index agree on. All numbers are little-endian.

export const MAGIC = "OBJSIDX\n";
export const VERSION = 1;
/** The magic, then the version and the manifest's length as 32-bit numbers, then the body's size in 64 bits. */
export const HEADER_BYTES = 24;
/** The body is checked in pages of this size. Their checksums follow the body. */
export const PAGE_BYTES = 1 << 14;

/** The tables of an index. Each starts on an 8-byte boundary. */
export const PARTS = [
  "symbolBounds",
  "symbolOwners",
  "symbolStarts",
  "symbolRecords",
  "symbolNames",
  "lineBounds",
  "lineOwners",
  "lineBlocks",
  "stringOffsets",
  "strings",
  "elf",
] as const;
export type PartName = typeof PARTS[number];

/** A file that the DWARF refers to: the supplementary file or, by name and directory, a split unit. */
export type Companion = readonly [] | readonly [name: string, directory: string];

/** What an index was made from. It is stored as JSON after the header. */
export interface Origin {
  /** The binary's build id. */
  readonly id: string;
  readonly path: string;
  /** The address and size of the code. */
  readonly layout: string;
  /** Fingerprints of the symbol tables and of the DWARF. They are empty for what the index does not hold. */
  readonly symbols: string;
  readonly dwarf: string;
  /** The companions that were not found. */
  readonly missing: readonly Companion[];
  /** The damage that was met in the DWARF. */
  readonly warnings: readonly string[];
}

/** The words of one record in `symbolRecords`. */
export const enum SymbolField {
  /** The size, as a double. */
  Size = 0,
  /** Where the name, version and aliases are in `symbolNames`. A NUL separates them. */
  NamesAt = 2,
  /** `namesLength << SymbolFlag.Bits | flags`. */
  Flags = 3,
  Count = 4,
}

export const enum SymbolFlag {
  TypeMask = 7,
  BindingShift = 3,
  IsSizeInferred = 32,
  IsPlain = 64,
  Bits = 7,
}

/** A block of `lineBlocks` starts with three words: its address's low word, and the sizes of its scopes and rows. */
export const BLOCK_HEADER_BYTES = 12;

/** The first byte of a row. Its top four bits are the distance from the previous row. */
export const enum RowFlag {
  NewScope = 1,
  NewFile = 2,
  HasDiscriminator = 4,
  NoFrame = 8,
  StepShift = 4,
  /** In place of the distance, which then follows as a number. */
  LongStep = 15,
}

export function aligned(offset: number): number {
  return Math.ceil(offset / 8) * 8;
}

/** Each step is reversible, so a change to any one word changes the result. The page's number is the seed. */
export function checksum(words: Int32Array, from: number, to: number, page: number): number {
  let sum = page + 1 | 0;
  for (let at = from; at < to; at += 2) {
    sum = Math.imul(sum ^ words[at], 0x2c1b3c6d);
    sum = Math.imul((sum << 13 | sum >>> 19) ^ words[at + 1], 0x297a2d39);
    sum ^= sum >>> 15;
  }
  return sum;
}
