import { ObjscopeError, unlessUnreachable } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import { type ByteSource, memorySource, viewOf } from "../bytes/source.ts";
import { Elf } from "../elf/elf.ts";
import { cursorOver, wordBytesOf } from "../elf/internals.ts";
import type { SpaceMemory } from "./state.ts";

/** The program headers and notes lie in the first page, which is all of a binary that a core keeps. */
const HEADER_BYTES = 1 << 16;

/** The start of the ELF file that is mapped at an address. */
export function headerAt(memory: SpaceMemory, address: bigint): Elf | undefined {
  return unlessUnreachable(() => {
    const bytes = withoutSections(memory.readSome(address, HEADER_BYTES).slice());
    return new Elf(memorySource(bytes), true);
  });
}

/** The section headers are not loaded, so whatever lies at their offset is something else. */
function withoutSections(bytes: Uint8Array): Uint8Array {
  const word = bytes[4] * 4;
  return bytes.fill(0, 24 + 2 * word, 24 + 3 * word).fill(0, 36 + 3 * word, 40 + 3 * word);
}

/** The dynamic tags whose values the loader relocates in place: HASH to RELA, REL, JMPREL, RELR, GNU_HASH, VERSYM. */
const RELOCATED_TAGS = [3, 4, 5, 6, 7, 17, 23, 36, 0x6ffffef5, 0x6ffffff0];

/** Puts a binary together again from its loaded segments. That has its exports and unwind tables. */
export function imageFromMemory(memory: SpaceMemory, start: bigint, header: Elf, name: string): ByteSource {
  const loads = header.segments().filter(({ type }) => type === "LOAD");
  const size = loads.reduce(
    (most, { fileOffset, fileSize }) => Math.max(most, Number(fileOffset) + fileSize),
    0,
  );
  checkLimit("bufferBytes", size, "size of the loaded image", { path: name });
  const bytes = new Uint8Array(size);
  const bias = start - (loads[0] ? loads[0].address - loads[0].fileOffset : 0n);
  for (const { address, fileOffset, fileSize } of loads) {
    for (let done = 0; done < fileSize;) {
      const part = memory.readSome(address + bias + BigInt(done), fileSize - done);
      if (part.length === 0) {
        throw new ObjscopeError("not-found", "a segment is no longer mapped", { path: name });
      }
      bytes.set(part, Number(fileOffset) + done);
      done += part.length;
    }
  }
  const dynamic = header.segments().find(({ type }) => type === "DYNAMIC");
  const offset = Number(dynamic?.fileOffset ?? 0);
  undoRelocation(bytes.subarray(offset, offset + (dynamic?.fileSize ?? 0)), header, bias);
  return memorySource(withoutSections(bytes), name);
}

function undoRelocation(dynamic: Uint8Array, header: Elf, bias: bigint): void {
  const wordBytes = wordBytesOf(header);
  const cursor = cursorOver(header, dynamic);
  while (cursor.remaining >= 2 * wordBytes) {
    const tag = cursor.amount(wordBytes);
    const value = cursor.address(wordBytes);
    if (!RELOCATED_TAGS.includes(tag) || value < bias) continue;
    const at = cursor.offset - wordBytes;
    if (wordBytes === 8) viewOf(dynamic).setBigUint64(at, value - bias, cursor.littleEndian);
    else viewOf(dynamic).setUint32(at, Number(value - bias), cursor.littleEndian);
  }
}
