import { type DataRelocation, dataRelocation } from "../arch/data_relocations.ts";
import { relocationName } from "../arch/relocation_names.ts";
import { addWarning } from "../bytes/error.ts";
import { viewOf } from "../bytes/source.ts";
import { fixedSizeRelocations } from "./compact_relocations.ts";
import type { Elf } from "./elf.ts";
import { cursorOver, wordBytesOf } from "./internals.ts";
import { readInfo } from "./relocations.ts";
import type { Section } from "./sections.ts";
import { symbolTableOf } from "./symbols.ts";

/**
 * A data section of a relocatable object as a linker would leave it, given the address of each section and
 * the REL, RELA or CREL sections that patch this one.
 */
export function relocatedData(
  elf: Elf,
  section: Section,
  tables: readonly Section[],
  addresses: readonly bigint[],
  warnings: string[],
): Uint8Array {
  const data = elf.sectionData(section).slice();
  const symbols = symbolTableOf(elf, "SYMTAB");
  const target = new Patcher(data, elf.byteOrder === "little");
  const word = wordBytesOf(elf);
  const kinds = new Map<number, DataRelocation | undefined>();
  const values = new Map<number, bigint>();
  for (const table of tables) {
    const warn = (cause: string) => addWarning(warnings, `${elf.path}: ${table.name}: ${cause}`);
    const { data: entries, hasAddends } = fixedSizeRelocations(elf, table);
    const cursor = cursorOver(elf, entries, table.name);
    while (cursor.remaining >= word * (hasAddends ? 3 : 2)) {
      const offset = cursor.amount(word);
      const [symbol, type] = readInfo(elf, cursor);
      const addend = hasAddends ? cursor.address(word) : undefined;
      if (!kinds.has(type)) kinds.set(type, dataRelocation(elf.machine, type));
      const kind = kinds.get(type);
      if (kind?.operation === "none") continue;
      if (!kind) warn(`${relocationName(elf.machine, type)} relocations are not supported here`);
      else if (!symbols || symbol >= symbols.count) warn("a relocation names a symbol that is absent");
      else if (offset + Math.max(1, kind.bits >> 3) > data.length) {
        warn("a relocation is outside its section");
      } else {
        let value = values.get(symbol);
        if (value === undefined) {
          const base = symbols.sectionIndex(symbol) > 0 ? addresses[symbols.sectionIndex(symbol)] ?? 0n : 0n;
          values.set(symbol, value = base + symbols.value(symbol));
        }
        target.apply(kind, offset, value, addend);
      }
    }
  }
  return data;
}

class Patcher {
  readonly #view: DataView;

  constructor(readonly data: Uint8Array, readonly isLittle: boolean) {
    this.#view = viewOf(data);
  }

  /** Without `addend`, as in a REL section, the addend is read from the bytes that are patched. */
  apply({ operation, bits }: DataRelocation, offset: number, symbol: bigint, addend?: bigint): void {
    const amount = symbol + (addend ?? 0n);
    const old = operation === "set" && addend !== undefined ? 0n : this.#read(offset, bits);
    this.#write(offset, bits, operation === "subtract" ? old - amount : old + amount);
  }

  #read(offset: number, bits: number): bigint {
    if (bits === 64) return this.#view.getBigUint64(offset, this.isLittle);
    if (bits === 32) return BigInt(this.#view.getUint32(offset, this.isLittle));
    if (bits === 16) return BigInt(this.#view.getUint16(offset, this.isLittle));
    if (bits > 0) return BigInt(this.data[offset]);
    return this.#lebBytes(offset).reduceRight((value, byte) => value << 7n | BigInt(byte & 0x7f), 0n);
  }

  #write(offset: number, bits: number, value: bigint): void {
    if (bits === 64) return this.#view.setBigUint64(offset, value, this.isLittle);
    const low = Number(BigInt.asIntN(32, value));
    if (bits === 32) this.#view.setInt32(offset, low, this.isLittle);
    else if (bits === 16) this.#view.setInt16(offset, low, this.isLittle);
    else if (bits === 8) this.data[offset] = low;
    else if (bits === 6) this.data[offset] = this.data[offset] & 0xc0 | low & 0x3f;
    else {
      const bytes = this.#lebBytes(offset);
      bytes.forEach((byte, index) => bytes[index] = byte & 0x80 | Number(value >> BigInt(7 * index) & 0x7fn));
    }
  }

  /** A LEB128 number keeps the length that the assembler gave it. */
  #lebBytes(offset: number): Uint8Array {
    const longest = this.data.subarray(offset, offset + 10);
    return longest.subarray(0, longest.findIndex((byte) => byte < 0x80) + 1);
  }
}
