/** A stub of a procedure linkage table, and the GOT slot that it jumps through. */
export interface PltStub {
  readonly offset: number;
  readonly slot: bigint;
}

export interface PltSection {
  readonly code: DataView;
  readonly address: bigint;
  /** DT_PLTGOT, which position-independent i386 stubs are relative to. */
  readonly got: bigint;
  readonly wordBytes: number;
  readonly isLittleEndian: boolean;
}

/**
 * Stubs are decoded, not counted: their size and order vary with the linker and with IBT, BTI and PAC,
 * and a wrong count would shift every name silently. Each decoder reads the stub at `offset`, if one is there.
 */
const DECODERS: Record<
  string,
  { step: number; slotAt(section: PltSection, offset: number): bigint | undefined }
> = {
  EM_X86_64: { step: 8, slotAt: (section, offset) => x86Slot(section, offset, true) },
  EM_386: { step: 8, slotAt: (section, offset) => x86Slot(section, offset, false) },
  EM_AARCH64: { step: 4, slotAt: arm64Slot },
  EM_ARM: { step: 4, slotAt: armSlot },
  EM_RISCV: { step: 16, slotAt: riscvSlot },
  EM_S390: { step: 32, slotAt: s390Slot },
  EM_MIPS: { step: 4, slotAt: mipsSlot },
};

/** Header and entry bytes, where stub `i` belongs to relocation `i`. */
export const COUNTED_PLTS: Record<string, readonly [number, number]> = {
  EM_LOONGARCH: [32, 16],
  EM_SPARC: [48, 12],
  EM_SPARC32PLUS: [48, 12],
  EM_SPARCV9: [128, 32],
};

export function decodePlt(machine: string, section: PltSection): PltStub[] {
  const decoder = DECODERS[machine];
  const stubs: PltStub[] = [];
  for (let offset = 0; decoder && offset < section.code.byteLength; offset += decoder.step) {
    const slot = decoder.slotAt(section, offset);
    // The same stub is met again just past its landing pad or Thumb entry.
    if (slot !== undefined && BigInt.asUintN(section.wordBytes * 8, slot) !== stubs.at(-1)?.slot) {
      stubs.push({ offset, slot: BigInt.asUintN(section.wordBytes * 8, slot) });
    }
  }
  return stubs;
}

function word({ code }: PltSection, offset: number, littleEndian = true): number {
  return offset + 4 <= code.byteLength ? code.getUint32(offset, littleEndian) : 0;
}

/** `[endbr] [mov $index] [bnd] jmp *slot`; the mov is mold's. */
function x86Slot(section: PltSection, offset: number, isRipRelative: boolean): bigint | undefined {
  if ((word(section, offset) & 0xfeffffff) >>> 0 === 0xfa1e0ff3) offset += 4;
  if ((word(section, offset) & 0xffff) === 0xbb41) offset += 6;
  if ((word(section, offset) & 0xff) === 0xf2) offset++;
  const opcode = word(section, offset) & 0xffff;
  const displacement = BigInt(word(section, offset + 2) | 0);
  if (opcode === 0x25ff) {
    return isRipRelative ? section.address + BigInt(offset + 6) + displacement : displacement;
  }
  return opcode === 0xa3ff && !isRipRelative ? section.got + displacement : undefined;
}

/** `[bti c] adrp x16, page; ldr x17, [x16, offset]`. */
function arm64Slot(section: PltSection, offset: number): bigint | undefined {
  if (word(section, offset) === 0xd503245f) offset += 4;
  const adrp = word(section, offset);
  const load = word(section, offset + 4);
  if ((adrp & 0x9f00001f) >>> 0 !== 0x90000010 || (load & 0xbfc003ff) >>> 0 !== 0xb9400211) return undefined;
  const pages = (adrp << 8 >> 13 << 2) | ((adrp >>> 29) & 3);
  const page = ((section.address + BigInt(offset)) & ~0xfffn) + (BigInt(pages) << 12n);
  return page + BigInt(((load >>> 10) & 0xfff) * section.wordBytes);
}

/** `[bx pc] add ip, pc, #a; add ip, ip, #b ...; ldr pc, [ip, #c]!`, or lld's long form with a literal. */
function armSlot(section: PltSection, offset: number): bigint | undefined {
  if ((word(section, offset) & 0xffff) === 0x4778) offset += 4;
  const pc = section.address + BigInt(offset + 8);
  if (word(section, offset) === 0xe59fc004) return pc + 4n + BigInt(word(section, offset + 12));
  if (word(section, offset) >>> 12 !== 0xe28fc) return undefined;
  let sum = 0;
  do {
    const immediate = word(section, offset) & 0xff;
    const rotation = (word(section, offset) >>> 7) & 30;
    sum += (immediate >>> rotation | immediate << (32 - rotation)) >>> 0;
  } while (word(section, offset += 4) >>> 12 === 0xe28cc);
  return word(section, offset) >>> 12 === 0xe5bcf
    ? pc + BigInt(sum + (word(section, offset) & 0xfff))
    : undefined;
}

/** `auipc t3, high; ld t3, low(t3)`. */
function riscvSlot(section: PltSection, offset: number): bigint | undefined {
  const auipc = word(section, offset);
  if ((auipc & 0xfff) !== 0xe17) return undefined;
  return section.address + BigInt(offset + (auipc & ~0xfff) + (word(section, offset + 4) >> 20));
}

/** `larl %r1, slot`. */
function s390Slot(section: PltSection, offset: number): bigint | undefined {
  if (word(section, offset, false) >>> 16 !== 0xc010) return undefined;
  return section.address + BigInt(offset + 2 * (word(section, offset + 2, false) | 0));
}

/** `lui $15, high; lw $25, low($15)`, or `ld` in 64-bit code. */
function mipsSlot(section: PltSection, offset: number): bigint | undefined {
  const [upper, load] = [0, 4].map((at) => word(section, offset + at, section.isLittleEndian));
  if (upper >>> 16 !== 0x3c0f || ![0x8df9, 0xddf9].includes(load >>> 16)) return undefined;
  return BigInt((upper << 16) + (load << 16 >> 16));
}
