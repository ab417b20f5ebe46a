import { addWarning, ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { LIMITS } from "../bytes/limits.ts";
import type { Elf } from "../elf/elf.ts";
import { cursorOver, sectionAt } from "../elf/internals.ts";
import { type GoHeader, magicOffsets, readGoHeader } from "./header.ts";
import { GoImage } from "./image.ts";
import { type GoModule, GoTable } from "./table.ts";

const TABLE_SECTIONS = [".gopclntab", ".data.rel.ro.gopclntab"];
/** An external linker merges the table into .data.rel.ro, but keeps these. */
const OTHER_SECTIONS = [".go.buildinfo", ".note.go.buildid", ".noptrdata"];
const MODULE_SECTIONS = [".go.module", ".noptrdata"];

/** Where runtime.moduledata has these fields, in words. Go 1.20 put two more before the last. */
const MODULE_WORD = { highestPc: 21, text: 22, functionData: 38 };
/** Later releases may move `functionData` further, so this many words from there are tried. */
const FUNCTION_DATA_WORDS = 8;

interface Located {
  readonly address: bigint;
  readonly data: Uint8Array;
  readonly header: GoHeader;
}

/** Undefined if the file is not a linked Go program. Throws if it is one, and its table cannot be used. */
export function findGoTable(elf: Elf, warnings: string[]): GoTable | undefined {
  const hasSections = sectionAt(elf, 0) !== undefined;
  const isGo = [...TABLE_SECTIONS, ...OTHER_SECTIONS].some((name) => elf.section(name));
  if (hasSections && !isGo || !["EXEC", "DYN"].includes(elf.header.type)) return undefined;
  const image = new GoImage(elf);
  let tables = locateTables(image);
  let found = tables.length > 0 ? withModule(image, tables) : undefined;
  if (tables.length > 0 && !found && elf.header.type === "DYN") {
    image.relocate();
    found = withModule(image, tables = locateTables(image));
  }
  if (found) return new GoTable(image, found.data, found.header, found.module, warnings);
  // A program may embed another Go program as data. Only moduledata tells which table is the file's own.
  if (!hasSections) return undefined;
  const [{ data, header } = {}] = TABLE_SECTIONS.some((name) => elf.section(name)) ? tables : [];
  if (!data || !header || (header.layout >= 18 && header.textStart === 0n)) {
    throw new ObjscopeError("malformed", "Go's function table cannot be placed", { path: elf.path });
  }
  addWarning(warnings, `${elf.path}: Go's module data was not found, so inlined calls may be missing`);
  return new GoTable(image, data, header, { text: header.textStart, functionData: [] }, warnings);
}

/** The table's own section or, without one, each place in the loaded segments that looks like its header. */
function locateTables(image: GoImage): Located[] {
  const { elf } = image;
  const located = (address: bigint, data: Uint8Array) => (
    { address, data, header: readGoHeader(data, elf.byteOrder, { path: elf.path, section: ".gopclntab" }) }
  );
  const section = TABLE_SECTIONS.map((name) => elf.section(name)).find(Boolean);
  if (section) return [located(section.address, image.read(section.address, section.size))];
  return image.segments.values().flatMap(({ address }) => {
    const bytes = image.read(address);
    return magicOffsets(bytes, elf.byteOrder)
      .map((at) => unlessUnreachable(() => located(address + BigInt(at), bytes.subarray(at))));
  }).filter((table) => table !== undefined).take(LIMITS.goTableCandidates).toArray();
}

/** Finds runtime.moduledata, whose first two words point to the table and to the table's names. */
function withModule(image: GoImage, tables: readonly Located[]): Located & { module: GoModule } | undefined {
  const { elf } = image;
  const sections = MODULE_SECTIONS.flatMap((name) => elf.section(name) ?? []);
  const writable = image.segments.filter(({ flags }) => flags.includes("W"))
    .map(({ address, fileSize }) => ({ address, size: fileSize }));
  for (const { address, size } of [...sections, ...writable]) {
    const cursor = cursorOver(elf, image.read(address, size));
    for (const table of tables) {
      const { wordBytes, names } = table.header;
      const low = Number(BigInt.asIntN(32, table.address));
      const lowAt = cursor.littleEndian ? 0 : wordBytes - 4;
      const last = cursor.data.length - (MODULE_WORD.functionData + FUNCTION_DATA_WORDS) * wordBytes;
      for (let at = 0; at <= last; at += wordBytes) {
        if (cursor.view.getInt32(at + lowAt, cursor.littleEndian) !== low) continue;
        const word = (index: number) => cursor.seek(at + index * wordBytes).address(wordBytes);
        if (word(0) !== table.address || word(1) !== table.address + BigInt(names)) continue;
        const functionData = Array.from(
          { length: FUNCTION_DATA_WORDS },
          (_, index) => word(MODULE_WORD.functionData + index),
        );
        // From Go 1.20 the field is two words further, and so that word is tried first.
        if (table.header.layout >= 20) functionData.unshift(...functionData.splice(2, 1));
        return {
          ...table,
          module: { text: word(MODULE_WORD.text), end: word(MODULE_WORD.highestPc), functionData },
        };
      }
    }
  }
}
