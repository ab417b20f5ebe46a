import type { AddressRange } from "../bytes/address.ts";
import { tolerate } from "../bytes/error.ts";
import { inflateAsync } from "../bytes/compress/inflate_async.ts";
import { decompressionCap } from "../bytes/compress/decompress.ts";
import { type Compressed, inflatingSource } from "../bytes/compress/inflating_source.ts";
import { checkLimit } from "../bytes/limits.ts";
import { checkRange, concatBytes, sliceSource } from "../bytes/source.ts";
import type { DwarfSections } from "../dwarf/read/file.ts";
import type { Elf } from "../elf/elf.ts";
import { cursorOver, elfSource, sectionAt, sectionSource, wordBytesOf } from "../elf/internals.ts";
import { sectionAddresses } from "../elf/placement.ts";
import { relocatedData } from "../elf/relocated_section.ts";
import { compressedContent, isCompressed, type Section } from "../elf/sections.ts";
import { STT, symbolTableOf } from "../elf/symbols.ts";

/**
 * How far a relocatable object's code is moved while its DWARF is read. At address 0 it would be mistaken
 * for dropped code, and an empty range at its start for the end of a list.
 */
export function biasOf(elf: Elf): bigint {
  return elf.header.type === "REL" && !["EM_AVR", "EM_MSP430"].includes(elf.machine) ? 0x10000000n : 0n;
}

/** The executable sections, which a separate debug file lists too. */
export function codeOf(elf: Elf): AddressRange[] {
  const addresses = sectionAddresses(elf);
  const code = elf.sections().filter(({ flags, size }) =>
    flags.includes("A") && flags.includes("X") && size > 0
  )
    .map(({ index, size }) => ({ start: addresses[index], end: addresses[index] + BigInt(size) }));
  return code.map((range) => range.start === 0n && !hasCodeAtZero(elf) ? { ...range, start: 1n } : range);
}

/**
 * Firmware may have its vector table at address 0 of .text. Debug information for address 0 then describes
 * code that the linker dropped.
 */
function hasCodeAtZero(elf: Elf): boolean {
  if (elf.header.type === "REL" || elf.header.entry <= 1n) return true;
  const symbols = symbolTableOf(elf, "SYMTAB");
  for (let index = 1; symbols && index < symbols.count; index++) {
    if (symbols.type(index) === STT.FUNC && symbols.sectionIndex(index) > 0 && symbols.value(index) <= 1n) {
      return true;
    }
  }
  return !symbols;
}

/** An ELF file's debug sections. An unlinked file may have several of one name, which are then joined. */
export function debugSectionsOf(
  elf: Elf,
  warnings: string[],
  inflated?: Map<string, Uint8Array>,
): DwarfSections {
  const isDebug = ({ name, type }: Section) => /^\.z?debug_/.test(name) && type !== "NOBITS";
  const byName = Map.groupBy(elf.sections().filter(isDebug), ({ name }) => name.replace(/^\.z/, "."));
  let relocate: ((section: Section) => Uint8Array) | undefined;
  return {
    path: elf.path,
    byteOrder: elf.byteOrder,
    section(name) {
      const parts = byName.get(name) ?? [];
      if (parts.length === 0) return undefined;
      if (parts.length === 1 && inflated?.has(name)) return inflated.get(name);
      const total = parts.reduce((sum, { size }) => sum + size, 0);
      if (parts.length > 1) {
        checkLimit("nameReuse", total / elfSource(elf).size, `overlap of ${name} sections`, {
          path: elf.path,
        });
      }
      if (elf.header.type === "REL" && !name.endsWith(".dwo")) {
        const data = parts.map(relocate ??= relocator(elf, byName, warnings));
        return data.length === 1 ? data[0] : concatBytes(data);
      }
      if (parts.length > 1) return concatBytes(parts.map((part) => elf.sectionData(part)));
      if (!isCompressed(parts[0])) return sectionSource(elf, parts[0]);
      const content = compressedOf(elf, parts[0]);
      const whole = () => elf.sectionData(parts[0]);
      return content && content.size > LARGE_BYTES
        ? inflatingSource(content, SEQUENTIAL.test(name), whole)
        : whole();
    },
  };
}

/** A compressed section of more than this is inflated only as far as it is read. */
const LARGE_BYTES = 8 << 20;
/** Lookups read these sections unit by unit, in the order of the file. */
const SEQUENTIAL = /^\.debug_(info|line)$/;

/** Undefined unless the section is SHF_COMPRESSED and has a sound header. `sectionData` explains a bad one. */
function compressedOf(elf: Elf, section: Section): Compressed | undefined {
  if (!section.flags.includes("C") || section.type === "NOBITS") return undefined;
  return tolerate([], () => {
    const [file, offset, word] = [elfSource(elf), Number(section.fileOffset), wordBytesOf(elf)];
    const headerBytes = 3 * word;
    const { format, size } = compressedContent(cursorOver(elf, file.read(offset, headerBytes)), word);
    checkRange(file, offset + headerBytes, section.size - headerBytes);
    const source = sliceSource(file, offset + headerBytes, section.size - headerBytes);
    return size <= decompressionCap(source.size) ? { format, source, size } : undefined;
  });
}

const ALWAYS_READ = [
  "aranges",
  "info",
  "abbrev",
  "line",
  "str",
  "line_str",
  "ranges",
  "rnglists",
  "addr",
  "str_offsets",
];

/** Decompresses the small zlib sections that nearly every lookup needs, into `inflated`. */
export async function inflateDebugSections(elf: Elf, inflated: Map<string, Uint8Array>): Promise<void> {
  for (const name of elf.header.type === "REL" ? [] : ALWAYS_READ.map((name) => `.debug_${name}`)) {
    const section = elf.section(name);
    const content = section && compressedOf(elf, section);
    if (content?.format !== "zlib" || content.size > LARGE_BYTES) continue;
    const data = await inflateAsync(content.source.read(0, content.source.size), content.size);
    if (data) inflated.set(name, data);
  }
}

function relocator(
  elf: Elf,
  byName: Map<string, Section[]>,
  warnings: string[],
): (section: Section) => Uint8Array {
  const bias = biasOf(elf);
  const addresses = sectionAddresses(elf).map((address, index) =>
    sectionAt(elf, index)!.flags.includes("A") ? address + bias : 0n
  );
  for (const parts of byName.values()) {
    parts.slice(1).forEach(({ index }, at) => {
      const before = parts[at];
      const size = isCompressed(before) ? elf.sectionData(before).length : before.size;
      addresses[index] = addresses[before.index] + BigInt(size);
    });
  }
  const tables = Map.groupBy(
    elf.sections().filter(({ type }) => /^(RELA?|CREL)$/.test(type)),
    ({ info }) => info,
  );
  return (section) => relocatedData(elf, section, tables.get(section.index) ?? [], addresses, warnings);
}
