// CREL, LLVM's compact relocations: each field is stored as a LEB128 difference from the relocation before.
import type { Cursor } from "../bytes/cursor.ts";
import { checkLimit } from "../bytes/limits.ts";
import { viewOf } from "../bytes/source.ts";
import type { Elf } from "./elf.ts";
import { cursorOver, wordBytesOf } from "./internals.ts";
import type { Section } from "./sections.ts";

/** The low bits of the header, below the count. */
const HEADER = { shift: 3n, hasAddends: 4n, bits: 3n };
/** The low bits of an entry's first number say which other fields follow. The rest moves the offset. */
const CHANGES = { symbol: 1n, type: 2n, addend: 4n };

/** The entries of a REL, RELA or CREL section, in the fixed-size form of the first two. */
export function fixedSizeRelocations(elf: Elf, section: Section): { data: Uint8Array; hasAddends: boolean } {
  const stored = elf.sectionData(section);
  if (section.type !== "CREL") return { data: stored, hasAddends: section.type === "RELA" };
  const cursor = cursorOver(elf, stored, section.name);
  const header = leb(cursor, false);
  const [count, hasAddends] = [Number(header >> HEADER.bits), Boolean(header & HEADER.hasAddends)];
  cursor.need(count, "relocations");
  checkLimit("records", count, "the number of relocations", cursor.place);
  const word = wordBytesOf(elf);
  const data = new Uint8Array(count * word * (hasAddends ? 3 : 2));
  const view = viewOf(data);
  let at = 0;
  const write = (value: bigint) => {
    if (word === 8) view.setBigUint64(at, value, cursor.littleEndian);
    else view.setUint32(at, Number(BigInt.asUintN(32, value)), cursor.littleEndian);
    at += word;
  };
  for (let offset = 0n, symbol = 0n, type = 0n, addend = 0n; at < data.length;) {
    const first = leb(cursor, false);
    offset = BigInt.asUintN(64, offset + (first >> (hasAddends ? 3n : 2n)));
    if (first & CHANGES.symbol) symbol = BigInt.asUintN(32, symbol + leb(cursor, true));
    if (first & CHANGES.type) type = BigInt.asUintN(32, type + leb(cursor, true));
    if (hasAddends && first & CHANGES.addend) addend = BigInt.asIntN(64, addend + leb(cursor, true));
    write(offset << (header & HEADER.shift));
    // MIPS64 stores the symbol and then the type's bytes from the highest, whatever its byte order.
    const isSplit = word === 8 && elf.machine === "EM_MIPS" && cursor.littleEndian;
    write(word === 4 ? symbol << 8n | type & 0xffn : isSplit ? symbol : symbol << 32n | type);
    if (isSplit) view.setUint32(at - 4, Number(type));
    if (hasAddends) write(addend);
  }
  return { data, hasAddends };
}

/** Exact, unlike the cursor's own, since an addend has 64 bits and an entry's first number 67. */
function leb(cursor: Cursor, isSigned: boolean): bigint {
  for (let value = 0n, bits = 0; bits < 70; bits += 7) {
    const byte = cursor.u8();
    value |= BigInt(byte & 0x7f) << BigInt(bits);
    if (byte < 0x80) return isSigned ? BigInt.asIntN(bits + 7, value) : value;
  }
  cursor.fail("overlong LEB128 number");
}
