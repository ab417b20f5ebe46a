import { type ErrorPlace, ObjscopeError } from "./error.ts";

const MiB = 2 ** 20;
const GiB = 2 ** 30;

/** Caps on what a file may ask of us, set above what real files need. docs/limits.md lists them. */
export const LIMITS = {
  /** Bytes of one section or file held in memory, after decompression. */
  bufferBytes: 4 * GiB - 1,
  /** Times by which compressed data may grow, beyond `decompressionFreeBytes`. */
  decompressionRatio: 200,
  /** Bytes of decompressed output that need no ratio. */
  decompressionFreeBytes: 64 * MiB,
  /** Bytes of a text file read whole: kallsyms, a JIT map, a source file. */
  textFileBytes: 500 * MiB,
  /** Bytes of one line of text input. */
  lineBytes: MiB,
  /** Bytes of one name in a string table. */
  nameBytes: MiB,
  /** Times that the bytes of a string table may be read as long names, in one pass over its users. */
  nameReuse: 16,
  /** Sections, or segments, in one ELF file. */
  sections: 4_000_000,
  /** Symbols in one table. */
  symbols: 50_000_000,
  /** Records, such as relocations or notes, in one list. */
  records: 5_000_000,
  /** Nesting of types, debug entries and inlined calls. */
  depth: 512,
  /** Nesting within a mangled name. */
  demangleDepth: 256,
  /** Characters of a demangled name. */
  demangledLength: 256 * 1024,
  /** Operations of one DWARF expression. */
  expressionSteps: 10_000,
  /** Frames of one unwound stack. */
  stackFrames: 2048,
  /** Instructions of one linked BPF program. */
  bpfInstructions: 4_000_000,
  /** Times by which a compressed recording may grow. It is streamed, and copied stacks shrink a lot. */
  recordingRatio: 5000,
  /** Bytes of a compressed recording held to put it in time order. */
  reorderBytes: 128 * MiB,
  /** Runs of records held for the same. */
  reorderRuns: 1_000_000,
  /** Basic blocks in one drawn graph. */
  drawnBlocks: 1500,
  /** Symbolic links followed in one path. */
  symlinks: 40,
  /** Bytes of one debuginfod download. */
  downloadBytes: 16 * GiB,
} as const;

export function checkLimit(
  name: keyof typeof LIMITS,
  amount: number,
  what: string,
  place?: ErrorPlace,
): void {
  if (amount <= LIMITS[name]) return;
  throw new ObjscopeError("limit", `${what} (${amount}) exceeds the ${name} limit of ${LIMITS[name]}`, place);
}

/** For the length that a caller asks to read. */
export function checkLength(length: number): void {
  if (!Number.isSafeInteger(length) || length < 0) {
    throw new ObjscopeError("usage", `Cannot read ${length} bytes`);
  }
  checkLimit("bufferBytes", length, "the length to read");
}
