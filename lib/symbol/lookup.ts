/**
 * What every source of names offers, whatever its format. A batch of addresses is answered with columns of
 * numbers, because an object and a string for each address would cost more than the lookup.
 * All addresses are link addresses.
 */
import type { ByteWriter } from "../bytes/writer.ts";
import type { SymbolRange } from "./symbol_index.ts";

/**
 * Finds symbols by address and by name. An extent is the address range of one symbol and its aliases.
 * Extents are numbered from 0 in address order, and these numbers stand for symbols in batches.
 */
export interface SymbolLookup {
  /** The number of extents. */
  readonly count: number;
  /** Each extent's start, as two 32-bit words, low first. */
  readonly starts: Uint32Array;
  /** Like `starts`, but only these extents' entries need be filled, which spares an index reading the rest. */
  startsOf(extents: Int32Array): Uint32Array;
  /** The extent that covers an address. A miss is negative, and `extentBefore` can read it. */
  extentOf(address: bigint): number;
  /** `extentOf` for each address of a batch. `halves` has two words for each address, low first. */
  extentsAt(halves: Uint32Array): Int32Array;
  /** The nearest extent before the address that gave this miss, or -1. */
  extentBefore(miss: number): number;
  /** The symbol that covers an address. */
  symbolAt(address: bigint): SymbolRange | undefined;
  /** An extent's record, under the best known of its names. */
  symbol(extent: number): SymbolRange;
  /** `symbol(extent).name`, without making the record. */
  name(extent: number): string;
  /** `symbol(extent).isSizeInferred`, without making the record. */
  isSizeInferred(extent: number): boolean;
  /**
   * Copies an extent's name to `output` if the name is plain: it has no alias, version or module, and needs
   * neither demangling nor escaping. Returning false is always correct, since callers then use `name`.
   */
  writePlainName(extent: number, output: ByteWriter): boolean;
  /** The size, type and binding of an extent that has a plain name, without making its record. */
  shape(extent: number): Pick<SymbolRange, "size" | "type" | "binding">;
  /** Every symbol that matches a name, glob or regular expression, exported ones first. */
  find(pattern: string | RegExp): SymbolRange[];
}

/** Names and paths by id. Id 0 is the empty string, which stands for "not known". */
export interface StringTable {
  /** Holds string `id` as UTF-8, from `start(id)` to `end(id)`. A later lookup may replace this array. */
  readonly bytes: Uint8Array;
  start(id: number): number;
  end(id: number): number;
  text(id: number): string;
}

/**
 * The frames of a batch of addresses. Each address has a chain of frames, from the innermost inlined call out
 * to the function that holds the code. A frame is a number, and -1 ends a chain. An unknown field is 0.
 */
export interface FrameColumns {
  /** All batches of one lookup share the table and its ids, so printers may cache text by id. */
  readonly strings: StringTable;
  /** For each address, its innermost frame, or -1. */
  readonly innermost: Int32Array;
  /** The frame that this one was inlined into, or -1. */
  caller(frame: number): number;
  /** The id in `strings` of the function's name, which is not demangled. */
  name(frame: number): number;
  /** The id in `strings` of the source file's path. */
  file(frame: number): number;
  line(frame: number): number;
  column(frame: number): number;
  discriminator(frame: number): number;
}

/** The frames of every address in one stretch of code. */
export interface LineRun {
  readonly address: bigint;
  readonly size: number;
  /** Rising positions at which the frames may change. The first stands for `address`. */
  readonly keys: Int32Array;
  /** For each key, the innermost of its `frames`, or -1. */
  readonly innermost: Int32Array;
  readonly frames: FrameColumns;
}

/** The code that was compiled from one source line. */
export interface LineCode {
  /** In address order. */
  readonly ranges: readonly { readonly file: string; readonly address: bigint; readonly end: bigint }[];
  /** The source files that the path names, with or without code for the line. */
  readonly files: readonly string[];
  /** The first later line that has code, or null. */
  readonly nextLine: number | null;
}

/** Where a function or variable is declared. An unknown text is empty, and an unknown line is 0. */
export interface DeclaredAt {
  readonly file: string;
  readonly line: number;
}

/** What is known of a frame's function besides its linkage name. */
export interface DeclaredFunction extends DeclaredAt {
  /** The name without its namespace and parameters. */
  readonly shortName: string;
  /** Where its code starts, if the code is in one piece. */
  readonly address: bigint | null;
}

/** Finds source lines and inlined calls. A format leaves out the optional methods that it has no data for. */
export interface LineLookup {
  frames(addresses: BigUint64Array): FrameColumns;
  /** The code of a line, in each source file whose path ends in `path`. */
  findLine(path: string, line: number): LineCode;
  /** Does work of the first lookup that is quicker when it may be asynchronous, such as decompression. */
  preload?(): Promise<void>;
  /** The function of `frame`, which is one of the frames that `columns` has for `address`. */
  functionOf?(address: bigint, columns: FrameColumns, frame: number): DeclaredFunction | undefined;
  /** The variable that starts at an address. */
  variableAt?(address: bigint): DeclaredAt | undefined;
  /** The directory in which the code at an address was compiled, or an empty string. */
  compilationDirectory?(address: bigint): string;
}
