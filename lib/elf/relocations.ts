import { relocationName } from "../arch/relocation_names.ts";
import type { Cursor } from "../bytes/cursor.ts";
import { addWarning, ObjscopeError, tolerate } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLimit } from "../bytes/limits.ts";
import { fixedSizeRelocations } from "./compact_relocations.ts";
import { dynamicTable, dynamicValue } from "./dynamic.ts";
import type { Elf } from "./elf.ts";
import { cursorOver, elfSource, sectionAt, statedEntries, wordBytesOf } from "./internals.ts";
import type { Section } from "./sections.ts";
import { type SymbolTable, symbolTableOf } from "./symbols.ts";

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

/** Every relocation, made as it is asked for: a vmlinux with debug data has millions. */
export function* allRelocations(elf: Elf): Generator<Relocation> {
  let unread = elfSource(elf).size;
  for (const section of elf.sections()) {
    const table = tolerate(elf.warnings, () => {
      if (
        section.type.includes("REL") && section.size <= elfSource(elf).size && (unread -= section.size) < 0
      ) {
        throw new ObjscopeError("malformed", "relocation sections overlap", { path: elf.path });
      }
      return relocationsOfSection(elf, section);
    });
    yield* table ?? [];
  }
  if (sectionAt(elf, 0)) return;
  const entries = elf.dynamic();
  const pltFormat = dynamicValue(entries, "PLTREL") === 7n ? "RELA" : "REL";
  const tables = [...FORMATS.map((tag) => [tag, `${tag}SZ`, tag]), ["JMPREL", "PLTRELSZ", pltFormat]];
  for (const [tag, sizeTag, format] of tables) {
    const cursor = dynamicTable(elf, entries, tag, Number(dynamicValue(entries, sizeTag) ?? 0));
    if (cursor) yield* readTable(elf, cursor, format, symbolTableOf(elf, "DYNSYM"));
  }
}

/**
 * With `places`, gives only the relocations whose address has its low 32 bits in that set. RELR relocations
 * have no symbol, and are then skipped.
 */
export function relocationsOfSection(elf: Elf, section: Section, places?: Set<number>): Iterable<Relocation> {
  if (["ANDROID_REL", "ANDROID_RELA"].includes(section.type)) {
    addWarning(elf.warnings, `${elf.path}: ${section.name}: ${section.type} relocations are not supported`);
  }
  const format = section.type.replace("ANDROID_RELR", "RELR");
  if (![...FORMATS, "CREL"].includes(format) || (places && format === "RELR")) return [];
  const linked = sectionAt(elf, section.link)?.type;
  const symbols = linked === "SYMTAB" || linked === "DYNSYM" ? symbolTableOf(elf, linked) : undefined;
  const { data, hasAddends } = fixedSizeRelocations(elf, section);
  const layout = format === "RELR" ? format : hasAddends ? "RELA" : "REL";
  return readTable(elf, cursorOver(elf, data, section.name), layout, symbols, places);
}

/** The relocations of one section, or of the whole file. */
export function listRelocations(elf: Elf, only?: Section): Relocation[] {
  const check = (count: number) =>
    checkLimit("records", count, "use eachRelocation(): the list's length", { path: elf.path });
  const stated = (section: Section) =>
    statedEntries(elf, section, wordBytesOf(elf) * (section.type === "RELA" ? 3 : 2));
  const tables = (only ? [only] : elf.sections()).filter(({ type }) => type === "REL" || type === "RELA");
  check(tables.reduce((count, section) => count + stated(section), 0));
  const list: Relocation[] = [];
  // Packed and compressed tables show their length only as they are read.
  for (const relocation of elf.eachRelocation(only)) check(list.push(relocation));
  return list;
}

function* readTable(
  elf: Elf,
  cursor: Cursor,
  format: string,
  symbols: SymbolTable | undefined,
  places?: Set<number>,
): Generator<Relocation> {
  const word = wordBytesOf(elf);
  const section = cursor.place.section!;
  if (format === "RELR") {
    for (const address of packedAddresses(cursor, word)) {
      yield { section, address, type: "RELR", typeId: 0, symbol: null, symbolIndex: 0, addend: null };
    }
    return;
  }
  const stride = word * (format === "RELA" ? 3 : 2);
  const count = Math.floor(cursor.remaining / stride);
  const lowWord = cursor.littleEndian ? 0 : word - 4;
  const names = symbols?.names();
  const known = new Map<number, string>();
  for (let index = 0; index < count; index++) {
    if (places?.has(cursor.view.getUint32(index * stride + lowWord, cursor.littleEndian)) === false) continue;
    if (index % 4096 === 0) checkInterrupt();
    const address = cursor.seek(index * stride).address(word);
    const [symbolIndex, typeId] = readInfo(elf, cursor);
    if (symbols && symbolIndex > 0 && symbolIndex < symbols.count && !known.has(symbolIndex)) {
      known.set(symbolIndex, symbols.at(symbolIndex, names).name);
    }
    yield {
      section,
      address,
      type: relocationName(elf.machine, typeId),
      typeId,
      symbol: known.get(symbolIndex) ?? null,
      symbolIndex,
      addend: format === "RELA" ? BigInt.asIntN(word * 8, cursor.address(word)) : null,
    };
  }
}

/** r_info: the symbol's index and the type. */
export function readInfo(elf: Elf, cursor: Cursor): [number, number] {
  const first = cursor.u32();
  if (wordBytesOf(elf) === 4) return [first >>> 8, first & 0xff];
  // MIPS64 has the symbol, then four single bytes, whatever the byte order. The last is the first type.
  if (elf.machine === "EM_MIPS") return [first, cursor.bytes(4)[3]];
  const second = cursor.u32();
  if (cursor.littleEndian) return [second, first];
  return [first, elf.machine === "EM_SPARCV9" ? second & 0xff : second];
}

/** RELR: an even word is an address; an odd one is a bitmap of the words that follow the last. */
function* packedAddresses(cursor: Cursor, word: number): Generator<bigint> {
  const step = BigInt(word);
  for (let next = 0n; cursor.remaining >= word;) {
    checkInterrupt();
    const entry = cursor.address(word);
    if (!(entry & 1n)) {
      yield entry;
      next = entry + step;
      continue;
    }
    for (let bits = entry >> 1n, address = next; bits; bits >>= 1n, address += step) {
      if (bits & 1n) yield address;
    }
    next += step * BigInt(word * 8 - 1);
  }
}
