import { wordBytesOf } from "../../elf/internals.ts";
import type { SymbolTable } from "../../elf/symbols.ts";

/** Every symbol that starts at most this far before an address is in its neighbourhood. */
export const REACH = 1 << 14;

/**
 * The surroundings of a few addresses, for a caller that will ask for no others. Sorting all of vmlinux's symbols
 * would add 70 ms to an answer that otherwise takes 100 ms.
 */
export class Neighbourhood {
  /** By bits 8 to 23 of an address. */
  readonly #isNear = new Uint8Array(1 << 16);

  /** `halves` has two words for each address, low first. */
  constructor(halves: Uint32Array) {
    for (let at = 0; at < halves.length; at += 2) {
      for (let step = -REACH; step <= 0; step += 256) this.#isNear[(halves[at] + step) >> 8 & 0xffff] = 1;
    }
  }

  /** The indexes of a table's symbols that are in it, with a few that are far away. */
  select(table: SymbolTable): number[] {
    const { elf: { byteOrder }, entries } = table;
    const wordBytes = wordBytesOf(table.elf);
    // Only bits 8 to 23 of st_value are read.
    const lowByte = wordBytes === 8 ? byteOrder === "little" ? 8 : 15 : byteOrder === "little" ? 4 : 7;
    const up = byteOrder === "little" ? 1 : -1;
    const stride = wordBytes === 8 ? 24 : 16;
    const isNear = this.#isNear;
    const indexes: number[] = [];
    for (let at = lowByte + up + stride, end = table.count * stride; at < end; at += stride) {
      if (isNear[entries[at] | entries[at + up] << 8] !== 0) indexes.push(Math.floor(at / stride));
    }
    return indexes;
  }
}
