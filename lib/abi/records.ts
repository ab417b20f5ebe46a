import type { DebugFileOptions } from "../dso/search/request.ts";
import type { VersionNeed } from "../elf/mod.ts";

/** A function or variable that other binaries can link to. */
export interface AbiExport {
  /** Demangled, unless the options say otherwise. */
  readonly name: string;
  /** The name in the symbol table. */
  readonly rawName: string;
  readonly version: string | null;
  /** Whether new links get this version of the name. It is true for a symbol without a version. */
  readonly isDefaultVersion: boolean;
  readonly kind: "function" | "variable" | "thread-local" | "untyped";
  readonly size: number;
}

/** What a library or program offers to other binaries, and needs from them. */
export interface Abi {
  readonly path: string;
  readonly soname: string | null;
  readonly machine: string;
  /** Sorted by name. */
  readonly exports: readonly AbiExport[];
  /** The symbol versions that it defines. */
  readonly versions: readonly string[];
  /** The libraries that it needs (DT_NEEDED). */
  readonly libraries: readonly string[];
  /** The symbol versions that it needs from them. */
  readonly needs: readonly VersionNeed[];
  /** The oldest glibc that can load it, such as `2.34`. Null if it needs no version of glibc. */
  readonly glibc: string | null;
  readonly warnings: readonly string[];
}

/** What kind of thing changed. */
// deno-fmt-ignore
export type AbiChangeKind =
  | "machine-changed" | "soname-changed" | "version-removed" | "need-added"
  | "symbol-added" | "symbol-removed" | "symbol-reversioned" | "symbol-changed"
  | "signature-changed" | "variable-changed" | "layout-changed" | "member-renamed"
  | "enumerator-added" | "enumerator-changed" | "vtable-changed";

/** One difference between two builds. */
export interface AbiChange {
  readonly kind: AbiChangeKind;
  /** The symbol, type, version or library that changed. */
  readonly name: string;
  /** Whether a program that was linked with the old build may go wrong with the new one. */
  readonly breaks: boolean;
  /** What changed, such as `member y moved from offset 4 to 8`. */
  readonly detail: string;
  /** For a type, a shortest way to it: an export, and then each parameter or member that is passed through. */
  readonly path: readonly string[];
}

/** Options of `diffAbi`. */
export interface AbiDiffOptions extends DebugFileOptions {
  /**
   * The file names of the public headers, such as `foo.h`. A type that is defined in any other file and that
   * exports reach only through pointers is then private, and is not compared.
   */
  readonly headers?: readonly string[];
}

/** How a new build's ABI differs from an old one's. */
export interface AbiDiff {
  readonly path: string;
  readonly oldPath: string;
  /** Whether any change breaks. */
  readonly breaks: boolean;
  /** False if damaged DWARF or a limit cut the comparison short, so that a break may have been missed. */
  readonly isComplete: boolean;
  /** The changes that break come first. */
  readonly changes: readonly AbiChange[];
  /** How many exports are in both builds. */
  readonly symbolsCompared: number;
  /** For how many of those the types were compared too. It is 0 if either build lacks DWARF. */
  readonly typesCompared: number;
  /** What could not be compared, and why. */
  readonly warnings: readonly string[];
}
