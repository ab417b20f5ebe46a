import { tolerate } from "../../bytes/error.ts";
import { encodeText } from "../../bytes/text.ts";
import { DW_AT, DW_TAG, languageName } from "../die/codes.ts";
import type { Die } from "../die/die.ts";
import type { DieTree } from "../die/tree.ts";
import { readAddress } from "../die/unit.ts";
import { Scanner } from "../read/scanner.ts";
import type { Unit } from "../read/unit.ts";

// deno-fmt-ignore
const OP = {
  addr: 0x03, const4u: 0x0c, const8u: 0x0e, plus_uconst: 0x23, form_tls_address: 0x9b, addrx: 0xa1, constx: 0xa2,
  GNU_push_tls_address: 0xe0, GNU_addr_index: 0xfb, GNU_const_index: 0xfc,
} as const;
const ADDRESS_OPERATIONS: readonly number[] = [OP.addr, OP.addrx, OP.GNU_addr_index];
const INDEX_OPERATIONS: readonly number[] = [OP.addrx, OP.GNU_addr_index, OP.constx, OP.GNU_const_index];

/** Where a variable lies for the whole run: at an address of the DWARF, or at an offset in each thread's block. */
export interface FixedPlace {
  readonly isThreadLocal: boolean;
  readonly address: bigint;
}

/** Undefined for a variable that has no location, or one that depends on the frame or is in pieces. */
export function fixedPlaceOf(die: Die): FixedPlace | undefined {
  const expression = die.block(DW_AT.location);
  if (!expression) return undefined;
  const scanner = new Scanner(expression, die.unit.scanner.isLittle);
  const first = scanner.u8();
  const size = first === OP.addr
    ? die.unit.base.header.addressSize
    : first === OP.const4u
    ? 4
    : first === OP.const8u
    ? 8
    : 0;
  if (size === 0 ? !INDEX_OPERATIONS.includes(first) : size >= expression.length) return undefined;
  let address = size === 0 ? die.unit.indexedAddress(scanner.uleb()) : readAddress(scanner, size);
  // LLVM merges small globals into one, and gives each an offset in it.
  if (expression[scanner.at] === OP.plus_uconst) {
    scanner.at++;
    address += BigInt(scanner.uleb());
  }
  const isThreadLocal = [OP.form_tls_address, OP.GNU_push_tls_address].some((op) =>
    op === expression[scanner.at]
  );
  if (scanner.at + Number(isThreadLocal) !== expression.length) return undefined;
  return isThreadLocal || ADDRESS_OPERATIONS.includes(first) ? { isThreadLocal, address } : undefined;
}

/** The bytes of a DW_AT_const_value, for a type of this size. */
export function constantBytesOf(die: Die, size: number): Uint8Array | undefined {
  const holder = die.holderOf(DW_AT.const_value);
  const integer = holder?.integer(DW_AT.const_value);
  if (integer === undefined) {
    const text = holder?.string(DW_AT.const_value);
    return text === undefined ? holder?.block(DW_AT.const_value) : encodeText(`${text}\0`);
  }
  const bytes = Uint8Array.from(
    { length: Math.min(size, 16) },
    (_, index) => Number(integer >> BigInt(8 * index) & 0xffn),
  );
  return die.unit.scanner.isLittle ? bytes : bytes.reverse();
}

/** Whether a variable or static member outlives any call: it has a fixed place, or is a constant outside code. */
export function isStaticVariable(die: Die, isInCode: boolean): boolean {
  const first = die.block(DW_AT.location)?.[0];
  if (first === undefined) return !isInCode && die.has(DW_AT.const_value);
  // The optimizer may have split a global into pieces, or shrunk it.
  return !isInCode || ((first <= OP.const8u || first >= OP.addrx) && fixedPlaceOf(die) !== undefined);
}

/** The variables that have a fixed address, by that address. The first lookup reads every entry. */
export class VariablesByAddress {
  #places?: Map<bigint, readonly [Unit, position: number]>;
  /** Rust's vtables that have no address of their own. They were dropped, or merged into an equal one. */
  readonly #displacedVtables: (readonly [Unit, position: number])[] = [];

  /** `bias` is an address in the debug sections minus the same address as callers give it. */
  constructor(readonly tree: DieTree, readonly bias: bigint) {}

  /** The entry of the variable that starts at a link address. */
  at(address: bigint): Die | undefined {
    const place = (this.#places ??= this.#read()).get(BigInt.asUintN(64, address + this.bias));
    return place && this.tree.unit(place[0]).at(place[1]);
  }

  /** The entries of the Rust vtables that may share the address of another. */
  displacedVtables(): Die[] {
    this.#places ??= this.#read();
    return this.#displacedVtables.map(([unit, position]) => this.tree.unit(unit).at(position));
  }

  #read(): Map<bigint, readonly [Unit, number]> {
    const places = new Map<bigint, readonly [Unit, number]>();
    for (const unit of this.tree.compileUnits()) {
      const isRust = languageName(unit.language) === "Rust";
      tolerate(this.tree.warnings, () => {
        for (const die of this.tree.borrow(unit).withTag(DW_TAG.variable)) {
          const place = fixedPlaceOf(die);
          if (place?.isThreadLocal === false && !places.has(place.address)) {
            places.set(place.address, [unit, die.position]);
          } else if (isRust && place?.address !== 0n && die.name.endsWith("::{vtable}")) {
            this.#displacedVtables.push([unit, die.position]);
          }
        }
      });
    }
    return places;
  }
}
