import type { SymbolRange } from "../symbol/symbol_index.ts";

/**
 * Whether the names are known to belong to the code: `verified` by build id, CRC or by reading the very
 * file; `unverified` when nothing could be checked; `mismatch` when the file is another, and gives no names.
 */
export type Trust = "verified" | "unverified" | "mismatch";

/** Why an address has no symbol. */
export type MissReason =
  | "unmapped"
  | "outside-file"
  | "between-symbols"
  | "no-debug-file"
  | "stale-debug-file"
  | "binary-missing"
  | "binary-changed"
  | "binary-unreadable"
  | "no-kernel-symbols"
  | "restricted-kallsyms"
  | "no-jit-map"
  | "not-in-jit-map";

/** One function at an address, from DWARF. A part that the compiler did not record is null. */
export interface Frame {
  /** Its linkage name if it has one, demangled unless that was turned off. */
  readonly function: string | null;
  readonly file: string | null;
  readonly line: number | null;
  readonly column: number | null;
}

/** The extent of a function that has no symbol, from its unwind table. */
export interface FunctionBounds {
  /** Made up from the address, such as `fn@0x8c40`. */
  readonly name: string;
  readonly address: bigint;
  readonly end: bigint;
}

/** All that is known of one address. */
export interface Location {
  readonly address: bigint;
  /** The binary's path; null when nothing is mapped there. */
  readonly dso: string | null;
  readonly symbol: SymbolRange | null;
  /** The address's distance in bytes from the start of `symbol` or, without one, of `bounds`. */
  readonly offset: number | null;
  /** Innermost first: each frame but the last was inlined into the next. Empty without DWARF. */
  readonly frames: readonly Frame[];
  readonly trust: Trust;
  /** Present when there is no symbol. */
  readonly reason?: MissReason;
  /** The reason as a sentence about this address. */
  readonly explanation?: string;
  readonly bounds?: FunctionBounds;
}

/** How to look an address up. */
export interface SymbolizeOptions {
  /** The address follows a call, so the byte before it is looked up. */
  readonly returnAddress?: boolean;
  /** Leaves out source lines and inlined frames, and so never reads DWARF. */
  readonly symbolsOnly?: boolean;
  /**
   * Says that no other lookup in this binary will follow, so that a few addresses need not sort all of its
   * symbols. It changes no answer.
   */
  readonly oneOff?: boolean;
}
