import { concatBytes, viewOf } from "../bytes/source.ts";
import type { Elf } from "./elf.ts";
import { readLayout } from "./header.ts";
import { elfSource, wordBytesOf } from "./internals.ts";

const SHT_NOBITS = 8;
const SHN_XINDEX = 0xffff;

/**
 * A copy of an ELF file with only its headers, notes and .symtab, like a debug file without DWARF. Every other
 * section keeps its address and size, and loses its content.
 */
export function symbolFileOf(elf: Elf): Uint8Array {
  const source = elfSource(elf);
  const { segmentTable, sectionTable, sectionNamesIndex } = readLayout(source);
  const sections = elf.sections();
  const word = wordBytesOf(elf);
  const isLittle = elf.byteOrder === "little";
  const setWord = (bytes: Uint8Array, at: number, value: number) =>
    word === 8
      ? viewOf(bytes).setBigUint64(at, BigInt(value), isLittle)
      : viewOf(bytes).setUint32(at, value, isLittle);
  const pieces: Uint8Array[] = [];
  let size = 0;
  const append = (offset: number, length: number): [copy: Uint8Array, offset: number] => {
    const copy = source.read(length === 0 ? 0 : offset, length).slice();
    pieces.push(copy, new Uint8Array(-length & 7));
    size += length + (-length & 7);
    return [copy, size - length - (-length & 7)];
  };
  const [header] = append(0, word === 8 ? 64 : 52);
  const segmentBytes = segmentTable.offset === 0 ? 0 : segmentTable.count * segmentTable.entryBytes;
  setWord(header, 24 + word, append(segmentTable.offset, segmentBytes)[1]); // e_phoff
  const [table, tableAt] = append(sectionTable.offset, sections.length * sectionTable.entryBytes);
  setWord(header, 24 + 2 * word, tableAt); // e_shoff
  const symbols = sections.find(({ type }) => type === "SYMTAB");
  const kept = [
    symbols?.index,
    symbols?.link,
    sectionNamesIndex === SHN_XINDEX ? sections[0].link : sectionNamesIndex,
  ];
  for (const { index, name, type, fileOffset, size } of sections.slice(1)) {
    const at = index * sectionTable.entryBytes;
    const isKept = kept.includes(index) || type === "SYMTAB_SHNDX" ||
      (type === "NOTE" && ID_NOTES.test(name));
    setWord(table, at + 8 + 2 * word, isKept ? append(Number(fileOffset), size)[1] : 0); // sh_offset
    if (!isKept) viewOf(table).setUint32(at + 4, SHT_NOBITS, isLittle);
  }
  return concatBytes(pieces);
}

/** The sections that hold a build id. A kernel has all its notes in one. */
const ID_NOTES = /^\.notes$|build-?id$/;
