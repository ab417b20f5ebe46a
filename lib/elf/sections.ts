import { type NameTable, nameTable } from "../arch/name_table.ts";
import { hex } from "../bytes/address.ts";
import { Cursor } from "../bytes/cursor.ts";
import { decompress } from "../bytes/compress/decompress.ts";
import { ObjscopeError, tolerate } from "../bytes/error.ts";
import { decodeText, NameReader } from "../bytes/text.ts";
import { type ElfLayout, readHeaderTable } from "./header.ts";

/** One entry of the section header table. */
export interface Section {
  readonly index: number;
  readonly name: string;
  /** sh_type without `SHT_`, such as `PROGBITS`. */
  readonly type: string;
  /** readelf's letters: `W`rite, `A`lloc, e`X`ecute, `T`LS, `C`ompressed, ... */
  readonly flags: string;
  readonly address: bigint;
  readonly fileOffset: bigint;
  /** Bytes in the file, before decompression. */
  readonly size: number;
  readonly link: number;
  readonly info: number;
  readonly alignment: number;
  readonly entrySize: number;
}

/** SHN_XINDEX and PN_XNUM: this value in a 16-bit field means that the real one is stored elsewhere. */
export const EXTENDED = 0xffff;

const TYPES = nameTable(
  "",
  `NULL PROGBITS SYMTAB STRTAB RELA HASH DYNAMIC NOTE NOBITS REL SHLIB DYNSYM 14=INIT_ARRAY FINI_ARRAY
  PREINIT_ARRAY GROUP SYMTAB_SHNDX RELR 0x40000014=CREL 0x60000001=ANDROID_REL ANDROID_RELA 0x6fffff00=ANDROID_RELR
  0x6fff4c00=LLVM_ODRTAB LLVM_LINKER_OPTIONS 0x6fff4c03=LLVM_ADDRSIG LLVM_DEPENDENT_LIBRARIES
  0x6fff4c09=LLVM_CALL_GRAPH_PROFILE LLVM_BB_ADDR_MAP 0x6ffffff4=GNU_SFRAME GNU_ATTRIBUTES GNU_HASH GNU_LIBLIST
  0x6ffffffd=VERDEF VERNEED VERSYM`,
);
const MACHINE_TYPES: Record<string, NameTable> = {
  EM_X86_64: nameTable("X86_64_", "0x70000001=UNWIND"),
  EM_ARM: nameTable("ARM_", "0x70000001=EXIDX PREEMPTMAP ATTRIBUTES"),
  EM_AARCH64: nameTable("AARCH64_", "0x70000003=ATTRIBUTES"),
  EM_RISCV: nameTable("RISCV_", "0x70000003=ATTRIBUTES"),
  EM_MIPS: nameTable(
    "MIPS_",
    "0x70000006=REGINFO 0x7000000d=OPTIONS 0x7000001e=DWARF 0x7000002a=ABIFLAGS XHASH",
  ),
};
// Solaris had these numbers before GNU gave them other meanings.
const SOLARIS_TYPES = nameTable(
  "SUNW_",
  "0x6ffffff1=symsort tlssort LDYNSYM dof cap SIGNATURE 0x6ffffffc=syminfo",
);
const FLAG_LETTERS = Object.entries({
  W: 0x1,
  A: 0x2,
  X: 0x4,
  M: 0x10,
  S: 0x20,
  I: 0x40,
  L: 0x80,
  O: 0x100,
  G: 0x200,
  T: 0x400,
  C: 0x800,
  R: 0x200000,
  o: 0x0fd00000,
  p: 0x70000000,
  E: 0x80000000,
});

function flagLetters(flags: number): string {
  return FLAG_LETTERS.reduce((letters, [letter, mask]) => flags & mask ? letters + letter : letters, "");
}

export function readSections(layout: ElfLayout, warnings: string[]): Section[] {
  const { header, sectionTable } = layout;
  const word = header.bits / 8;
  const systemTypes = header.osAbi === "SOLARIS" ? SOLARIS_TYPES : undefined;
  const nameOffsets: number[] = [];
  const lettersByFlags = new Map<number, string>();
  const readEntry = (cursor: Cursor, index: number) => {
    nameOffsets[index] = cursor.u32();
    const type = cursor.u32();
    const flags = Number(cursor.address(word) & 0xffffffffn);
    if (!lettersByFlags.has(flags)) lettersByFlags.set(flags, flagLetters(flags));
    return {
      index,
      name: "",
      type: systemTypes?.(type) ?? TYPES(type) ?? MACHINE_TYPES[header.machine]?.(type) ?? hex(type),
      flags: lettersByFlags.get(flags)!,
      address: cursor.address(word),
      fileOffset: cursor.address(word),
      size: cursor.amount(word),
      link: cursor.u32(),
      info: cursor.u32(),
      alignment: cursor.amount(word),
      entrySize: cursor.amount(word),
    };
  };
  const read = (count: number) =>
    readHeaderTable(layout, { ...sectionTable, count }, "the section header table", 16 + 6 * word, readEntry);
  // With 0xff00 sections or more, the count and the names' index are in section 0.
  const sections = read(sectionTable.count || (read(1)[0]?.size ?? 0));
  if (sections.length === 0 || layout.sectionNamesIndex === 0) return sections;
  const namesIndex = layout.sectionNamesIndex === EXTENDED ? sections[0].link : layout.sectionNamesIndex;
  tolerate(warnings, () => {
    const place = { path: layout.source.name };
    if (!sections[namesIndex]) {
      throw new ObjscopeError(
        "malformed",
        `section names are said to be in section ${namesIndex}, which is absent`,
        place,
      );
    }
    const names = new NameReader(readSectionData(layout, sections[namesIndex]), place);
    for (const section of sections) section.name = names.at(nameOffsets[section.index]);
  });
  return sections;
}

/** A section's content, decompressed. */
export function readSectionData({ source, header }: ElfLayout, section: Section): Uint8Array {
  if (section.type === "NOBITS" || section.type === "NULL" || section.size === 0) return new Uint8Array();
  const bytes = source.read(
    Number(section.fileOffset),
    section.size,
    `section ${section.name || section.index}`,
  );
  const place = { path: source.name, section: section.name };
  if (section.flags.includes("C")) {
    const content = compressedContent(new Cursor(bytes, header.byteOrder, place), header.bits / 8);
    return decompress(content.format, content.bytes, place, content.size);
  }
  if (section.name.startsWith(".zdebug") && decodeText(bytes.subarray(0, 4)) === "ZLIB") {
    return decompress("zlib", bytes.subarray(12), place, new Cursor(bytes, "big", place).seek(4).amount(8));
  }
  return bytes;
}

/** What follows the header of an SHF_COMPRESSED section, and the size that it grows to. */
export function compressedContent(
  cursor: Cursor,
  word: number,
): { format: "zlib" | "zstd"; bytes: Uint8Array; size: number } {
  const method = cursor.u32();
  const size = cursor.seek(word).amount(word);
  cursor.skip(word); // ch_addralign
  if (method !== 1 && method !== 2) cursor.fail(`unknown compression type ${method}`, "unsupported");
  return { format: method === 1 ? "zlib" : "zstd", bytes: cursor.bytes(cursor.remaining), size };
}

export function isCompressed(section: Section): boolean {
  return section.flags.includes("C") || section.name.startsWith(".zdebug");
}
