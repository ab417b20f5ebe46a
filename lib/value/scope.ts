import type { Implementor } from "../ctype/records.ts";
import type { Type } from "../ctype/type.ts";
import type { Types } from "../ctype/types.ts";
import type { Value } from "./value.ts";

/** Options of `variable` and `evaluate`. */
export interface VariableOptions {
  /** For a thread-local: the thread, or its id. The default is the first thread. */
  readonly thread?: number | { readonly id: number };
  /** Only in this binary, given by path, base name or soname. */
  readonly dso?: string;
}

export interface ValueMemory {
  /** Exactly `length` bytes, which the caller must not change, or the reason why they cannot all be read. */
  read(address: bigint, length: number): Uint8Array | string;
}

/** The program around a value. */
export interface ValueScope {
  /** What messages call it. */
  readonly path: string;
  readonly memory: ValueMemory;
  readonly types: Types;
  /** Such as `EM_X86_64`. It decides what a `long double` is. */
  readonly machine: string;
  /** The symbol that holds an address. `name` is demangled. */
  symbolAt(address: bigint): { readonly name: string; readonly offset: number } | undefined;
  /** The classes of this name that the binary with a vtable at an address, or any other, describes. */
  classNamed(name: string, vtable: bigint): Type | undefined;
  /** The prototype of the function whose code is at an address. */
  functionTypeAt(address: bigint): Type | undefined;
  /** The Rust type whose vtable for a trait is at an address, if only one type's is. */
  implementorAt(vtable: bigint): Implementor | undefined;
  findVariable(name: string, options: VariableOptions): Value | undefined;
  /** The whole names of the variables that pass a test. */
  variableNames(test: (name: string) => boolean): string[];
  /** The rest of a sentence on why there is no variable of this name: near matches, or missing debug files. */
  whyNoVariable(name: string, options: VariableOptions): string;
}

/** Bits of a value that are not known. */
export interface Gap {
  readonly bitOffset: number;
  readonly bitSize: number;
  readonly reason: string;
  /** For a pointer that the optimizer removed while keeping what it points to. */
  readonly target?: () => Value;
}

/** Where a value's bits are: in memory, in bytes that were put together, or nowhere. */
export type Storage =
  | { readonly address: bigint }
  | { readonly bytes: Uint8Array; readonly gaps?: readonly Gap[] }
  | { readonly reason: string };

/** Keeps pages of a slower memory, since values are read a few bytes at a time. */
export class PagedMemory implements ValueMemory {
  readonly #pages = new Map<bigint, Uint8Array | string>();
  #start = 0n;
  #latest: Uint8Array = new Uint8Array();

  constructor(readonly slow: ValueMemory, readonly pageBytes: number, readonly mostPages: number) {}

  read(address: bigint, length: number): Uint8Array | string {
    let offset = Number(address - this.#start);
    if (offset < 0 || offset + length > this.#latest.length) {
      offset = Number(address & BigInt(this.pageBytes - 1));
      const page = offset + length <= this.pageBytes ? this.#page(address - BigInt(offset)) : "";
      // A page may be only partly there, and the reason for a miss depends on the exact address.
      if (typeof page === "string") return this.slow.read(address, length);
      this.#start = address - BigInt(offset);
      this.#latest = page;
    }
    return this.#latest.subarray(offset, offset + length);
  }

  clear(): void {
    this.#pages.clear();
    this.#latest = new Uint8Array();
  }

  #page(start: bigint): Uint8Array | string {
    let page = this.#pages.get(start);
    if (page === undefined) {
      if (this.#pages.size >= this.mostPages) this.#pages.clear();
      this.#pages.set(start, page = this.slow.read(start, this.pageBytes));
    }
    return page;
  }
}
