import { relocationName } from "../arch/relocation_names.ts";
import type { Cursor } from "../bytes/cursor.ts";
import { addWarning, tolerate } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import { dynamicTable, dynamicValue } from "./dynamic.ts";
import type { Elf } from "./elf.ts";
import type { Section } from "./sections.ts";
import type { ElfSymbol, SymbolTable } from "./symbols.ts";

/** One place that the linker or the loader patches. */
export interface Relocation {
  /** The section that lists it; without section headers, the dynamic tag. */
  readonly section: string;
  /** r_offset: an address or, in a relocatable object, an offset in the patched section. */
  readonly address: bigint;
  /** Such as `R_X86_64_JUMP_SLOT`; `RELR` for a packed relative relocation. */
  readonly type: string;
  readonly typeId: number;
  readonly symbol: string | null;
  readonly symbolIndex: number;
  /** Null where the addend is kept in the patched place. */
  readonly addend: bigint | null;
}

const FORMATS = ["REL", "RELA", "RELR"];

export function readAllRelocations(elf: Elf): Relocation[] {
  const all: Relocation[] = [];
  if (elf.sections().length > 0) {
    for (const section of elf.sections()) tolerate(elf.warnings, () => addOfSection(elf, section, all));
    return all;
  }
  const entries = elf.dynamic();
  const pltFormat = dynamicValue(entries, "PLTREL") === 7n ? "RELA" : "REL";
  const tables = [...FORMATS.map((tag) => [tag, `${tag}SZ`, tag]), ["JMPREL", "PLTRELSZ", pltFormat]];
  for (const [tag, sizeTag, format] of tables) {
    const cursor = dynamicTable(elf, entries, tag, Number(dynamicValue(entries, sizeTag) ?? 0));
    if (cursor) addTable(elf, cursor, format, elf.symbolTable("DYNSYM"), all);
  }
  return all;
}

/** `places` keeps only those whose address has one of these low words: a library can have a million. */
export function readSectionRelocations(elf: Elf, section: Section, places?: Set<number>): Relocation[] {
  const list: Relocation[] = [];
  addOfSection(elf, section, list, places);
  return list;
}

function addOfSection(elf: Elf, section: Section, list: Relocation[], places?: Set<number>): void {
  if (["CREL", "ANDROID_REL", "ANDROID_RELA"].includes(section.type)) {
    addWarning(elf.warnings, `${elf.path}: ${section.name}: ${section.type} relocations are not supported`);
  }
  const format = section.type.replace("ANDROID_RELR", "RELR");
  if (!FORMATS.includes(format)) return;
  const linked = elf.sectionAt(section.link)?.type;
  const symbols = linked === "SYMTAB" || linked === "DYNSYM" ? elf.symbolTable(linked) : undefined;
  addTable(elf, elf.cursor(elf.sectionData(section), section.name), format, symbols, list, places);
}

function addTable(
  elf: Elf,
  cursor: Cursor,
  format: string,
  symbols: SymbolTable | undefined,
  list: Relocation[],
  places?: Set<number>,
): void {
  const word = elf.wordBytes;
  const section = cursor.place.section!;
  if (format === "RELR") {
    for (const address of packedAddresses(cursor, word, list.length)) {
      list.push({ section, address, type: "RELR", typeId: 0, symbol: null, symbolIndex: 0, addend: null });
    }
    return;
  }
  const stride = word * (format === "RELA" ? 3 : 2);
  const count = Math.floor(cursor.remaining / stride);
  const lowWord = cursor.littleEndian ? 0 : word - 4;
  checkLimit("records", list.length + count, "the number of relocations", cursor.place);
  const names = symbols?.names();
  const known: Record<number, ElfSymbol> = {};
  for (let index = 0; index < count; index++) {
    if (places?.has(cursor.view.getUint32(index * stride + lowWord, cursor.littleEndian)) === false) continue;
    const address = cursor.seek(index * stride).address(word);
    const [symbolIndex, typeId] = readInfo(elf, cursor);
    const isNamed = symbols && symbolIndex > 0 && symbolIndex < symbols.count;
    list.push({
      section,
      address,
      type: relocationName(elf.machine, typeId),
      typeId,
      symbol: isNamed ? (known[symbolIndex] ??= symbols.at(symbolIndex, names)).name : null,
      symbolIndex,
      addend: format === "RELA" ? BigInt.asIntN(word * 8, cursor.address(word)) : null,
    });
  }
}

/** r_info: the symbol's index and the type. */
export function readInfo(elf: Elf, cursor: Cursor): [number, number] {
  const first = cursor.u32();
  if (elf.wordBytes === 4) return [first >>> 8, first & 0xff];
  // MIPS64 has the symbol, then four single bytes, whatever the byte order. The last is the first type.
  if (elf.machine === "EM_MIPS") return [first, cursor.bytes(4)[3]];
  const second = cursor.u32();
  if (cursor.littleEndian) return [second, first];
  return [first, elf.machine === "EM_SPARCV9" ? second & 0xff : second];
}

/** RELR: an even word is an address; an odd one is a bitmap of the words that follow the last. */
function packedAddresses(cursor: Cursor, word: number, earlierCount: number): bigint[] {
  const addresses: bigint[] = [];
  const step = BigInt(word);
  for (let next = 0n; cursor.remaining >= word;) {
    const entry = cursor.address(word);
    if (!(entry & 1n)) {
      addresses.push(entry);
      next = entry + step;
      continue;
    }
    for (let bits = entry >> 1n, address = next; bits; bits >>= 1n, address += step) {
      if (bits & 1n) addresses.push(address);
    }
    next += step * BigInt(word * 8 - 1);
    checkLimit("records", earlierCount + addresses.length, "the number of relocations", cursor.place);
  }
  return addresses;
}
