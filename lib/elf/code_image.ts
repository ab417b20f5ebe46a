import { machineName } from "../arch/machines.ts";
import type { ByteOrder } from "../bytes/cursor.ts";
import { memorySource, viewOf } from "../bytes/source.ts";
import { Elf } from "./elf.ts";

const HEADER_BYTES = 64;
const SEGMENT_BYTES = 56;
/** The machines that compile code at run time have numbers below this. */
const MACHINE_IDS = 300;

/** Wraps code that is in no file as an ELF image of one segment, so that it is read as any other code is. */
export function imageOfCode(
  name: string,
  { address, bytes }: { readonly address: bigint; readonly bytes: Uint8Array },
  { machine, byteOrder }: { readonly machine: string; readonly byteOrder: ByteOrder | null },
): Elf {
  const isLittle = byteOrder !== "big";
  const codeOffset = HEADER_BYTES + SEGMENT_BYTES;
  const image = new Uint8Array(codeOffset + bytes.length);
  const view = viewOf(image);
  const machineId = Array.from({ length: MACHINE_IDS }, (_, id) => machineName(id)).indexOf(machine);
  image.set([0x7f, 0x45, 0x4c, 0x46, 2, isLittle ? 1 : 2, 1]);
  // e_type (EXEC), e_machine, e_phentsize and e_phnum.
  for (const [at, value] of [[16, 2], [18, Math.max(0, machineId)], [54, SEGMENT_BYTES], [56, 1]]) {
    view.setUint16(at, value, isLittle);
  }
  view.setBigUint64(32, BigInt(HEADER_BYTES), isLittle); // e_phoff
  view.setUint32(HEADER_BYTES, 1, isLittle); // PT_LOAD
  view.setUint32(HEADER_BYTES + 4, 5, isLittle); // Readable and executable
  [codeOffset, address, address, bytes.length, bytes.length]
    .forEach((value, field) => view.setBigUint64(HEADER_BYTES + 8 * (field + 1), BigInt(value), isLittle));
  image.set(bytes, codeOffset);
  return new Elf(memorySource(image, name));
}
