import { type NameTable, nameTable } from "../arch/name_table.ts";
import { hex } from "../bytes/address.ts";
import { type ElfLayout, readHeaderTable } from "./header.ts";

/** One entry of the program header table. */
export interface Segment {
  readonly index: number;
  /** p_type without `PT_`, such as `LOAD`. */
  readonly type: string;
  /** Those of `R`, `W` and `X` that apply. */
  readonly flags: string;
  readonly fileOffset: bigint;
  readonly address: bigint;
  readonly physicalAddress: bigint;
  readonly fileSize: number;
  readonly memorySize: number;
  readonly alignment: number;
}

const TYPES = nameTable(
  "",
  `NULL LOAD DYNAMIC INTERP NOTE SHLIB PHDR TLS 0x6474e550=GNU_EH_FRAME GNU_STACK GNU_RELRO GNU_PROPERTY
  GNU_SFRAME 0x65041580=PAX_FLAGS 0x65a3dbe6=OPENBSD_RANDOMIZE OPENBSD_WXNEEDED`,
);
const MACHINE_TYPES: Record<string, NameTable> = {
  EM_ARM: nameTable("ARM_", "0x70000001=EXIDX"),
  EM_AARCH64: nameTable("AARCH64_", "0x70000002=MEMTAG_MTE"),
  EM_RISCV: nameTable("RISCV_", "0x70000003=ATTRIBUTES"),
  EM_MIPS: nameTable("MIPS_", "0x70000000=REGINFO RTPROC OPTIONS ABIFLAGS"),
};

export function readSegments(layout: ElfLayout, count: number): Segment[] {
  const { bits, machine } = layout.header;
  const word = bits / 8;
  const table = { ...layout.segmentTable, count };
  return readHeaderTable(layout, table, "the program header table", 8 + 6 * word, (cursor, index) => {
    const type = cursor.u32();
    const earlyFlags = bits === 64 ? cursor.u32() : undefined;
    const extent = {
      fileOffset: cursor.address(word),
      address: cursor.address(word),
      physicalAddress: cursor.address(word),
      fileSize: cursor.amount(word),
      memorySize: cursor.amount(word),
    };
    const flags = earlyFlags ?? cursor.u32();
    return {
      index,
      type: TYPES(type) ?? MACHINE_TYPES[machine]?.(type) ?? hex(type),
      flags: (flags & 4 ? "R" : "") + (flags & 2 ? "W" : "") + (flags & 1 ? "X" : ""),
      ...extent,
      alignment: cursor.amount(word),
    };
  });
}

/** The loadable segment whose bytes in the file hold this address. */
export function segmentWithAddress(segments: readonly Segment[], address: bigint): Segment | undefined {
  return segments.find((each) =>
    each.type === "LOAD" && address >= each.address && address - each.address < each.fileSize
  );
}

export function offsetOfAddress(segments: readonly Segment[], address: bigint): bigint | undefined {
  const segment = segmentWithAddress(segments, address);
  return segment && address - segment.address + segment.fileOffset;
}
