import { type NameTable, nameTable } from "../arch/name_table.ts";
import { hex } from "../bytes/address.ts";
import type { Cursor } from "../bytes/cursor.ts";
import { tolerate } from "../bytes/error.ts";
import { bytesToHex } from "../bytes/text.ts";
import { flagNames } from "./dynamic.ts";
import type { Elf } from "./elf.ts";
import { cursorOver, wordBytesOf } from "./internals.ts";
import type { RawNote } from "./notes.ts";

/** A statically defined tracing point (USDT). */
export interface Probe {
  readonly provider: string;
  readonly name: string;
  readonly address: bigint;
  /** Zero when the probe has none. */
  readonly semaphore: bigint;
  readonly arguments: string;
}

/** One note, with its content decoded where its type is known. */
export interface Note {
  readonly section: string | null;
  readonly owner: string;
  /** Such as `NT_GNU_BUILD_ID`. */
  readonly type: string;
  readonly typeId: number;
  readonly data: Uint8Array;
  /** Text for an id or a version; a record for properties, a probe or package metadata; else null. */
  readonly value: string | Probe | Readonly<Record<string, unknown>> | null;
}

const CORE_TYPES = nameTable(
  "NT_",
  `1=PRSTATUS FPREGSET PRPSINFO TASKSTRUCT 6=AUXV 0x200=386_TLS 386_IOPERM X86_XSTATE 0x204=X86_SHSTK
  X86_XSAVE_LAYOUT 0x400=ARM_VFP ARM_TLS ARM_HW_BREAK ARM_HW_WATCH ARM_SYSTEM_CALL ARM_SVE ARM_PAC_MASK
  0x46494c45=FILE 0x46e62b7f=PRXFPREG 0x53494749=SIGINFO`,
);
const TYPES_BY_OWNER = new Map<string, NameTable>(Object.entries({
  GNU: nameTable("NT_GNU_", "1=ABI_TAG HWCAP BUILD_ID GOLD_VERSION PROPERTY_TYPE_0"),
  FreeBSD: nameTable("NT_FREEBSD_", "1=ABI_TAG NOINIT_TAG ARCH_TAG FEATURE_CTL"),
  stapsdt: nameTable("NT_", "3=STAPSDT"),
  FDO: nameTable("NT_FDO_", "0xcafe1a7e=PACKAGING_METADATA"),
  Go: nameTable("NT_GO_", "4=BUILD_ID"),
  CORE: CORE_TYPES,
  LINUX: CORE_TYPES,
}));

const text = (cursor: Cursor) => cursor.paddedString(cursor.remaining);

const DECODERS: Record<string, (cursor: Cursor, elf: Elf) => Note["value"]> = {
  NT_GNU_BUILD_ID: (cursor) => bytesToHex(cursor.data),
  NT_GNU_ABI_TAG(cursor) {
    const system = cursor.u32();
    const name = ["Linux", "Hurd", "Solaris", "FreeBSD", "NetBSD"][system] ?? `OS ${system}`;
    return `${name} ${cursor.u32()}.${cursor.u32()}.${cursor.u32()}`;
  },
  NT_GNU_GOLD_VERSION: text,
  NT_GNU_PROPERTY_TYPE_0: readProperties,
  NT_FREEBSD_ABI_TAG: (cursor) => `FreeBSD ${cursor.u32()}`,
  NT_FREEBSD_ARCH_TAG: text,
  NT_FREEBSD_FEATURE_CTL: (cursor) =>
    flagNames("ASLR_DISABLE PROTMAX_DISABLE STKGAP_DISABLE WXNEEDED LA48", BigInt(cursor.u32())),
  NT_GO_BUILD_ID: text,
  NT_STAPSDT: readProbe,
  NT_FDO_PACKAGING_METADATA(cursor) {
    try {
      return JSON.parse(text(cursor));
    } catch {
      return cursor.fail("package metadata is not JSON");
    }
  },
};

export function decodeNote(elf: Elf, { section, owner, typeId, data }: RawNote): Note {
  // A FreeBSD core reuses its owner's numbers for the usual core notes.
  const types = elf.header.type === "CORE" && owner === "FreeBSD" ? CORE_TYPES : TYPES_BY_OWNER.get(owner);
  const type = types?.(typeId) ?? hex(typeId);
  const value = tolerate(elf.warnings, () => DECODERS[type]?.(cursorOver(elf, data, section ?? type), elf)) ??
    null;
  return { section, owner, type, typeId, data, value };
}

function readProbe(cursor: Cursor, elf: Elf): Probe {
  const address = cursor.address(wordBytesOf(elf));
  const linkedBase = cursor.address(wordBytesOf(elf));
  const semaphore = cursor.address(wordBytesOf(elf));
  // Prelinking moves the sections and leaves the notes, so .stapsdt.base tells by how much.
  const shift = (elf.section(".stapsdt.base")?.address ?? linkedBase) - linkedBase;
  return {
    provider: cursor.string(),
    name: cursor.string(),
    address: address + shift,
    semaphore: semaphore && semaphore + shift,
    arguments: cursor.string(),
  };
}

const X86_LEVELS = "x86-64-baseline x86-64-v2 x86-64-v3 x86-64-v4";
const X86_FEATURES = "x86 x87 MMX XMM YMM ZMM FXSR XSAVE XSAVEOPT XSAVEC TMM MASK";
type PropertyNames = Record<number, [name: string, bits?: string]>;
const PROPERTIES: PropertyNames = {
  1: ["stack size"],
  2: ["no copy on protected"],
  0xb0008000: ["needed", "indirect-external-access"],
};
const X86_PROPERTIES: PropertyNames = {
  0xc0000002: ["x86 feature", "IBT SHSTK LAM_U48 LAM_U57"],
  0xc0008001: ["x86 feature needed", X86_FEATURES],
  0xc0008002: ["x86 ISA needed", X86_LEVELS],
  0xc0010001: ["x86 feature used", X86_FEATURES],
  0xc0010002: ["x86 ISA used", X86_LEVELS],
};
const MACHINE_PROPERTIES: Record<string, PropertyNames> = {
  EM_X86_64: X86_PROPERTIES,
  EM_386: X86_PROPERTIES,
  EM_AARCH64: { 0xc0000000: ["AArch64 feature", "BTI PAC GCS"] },
  EM_RISCV: { 0xc0000000: ["RISC-V feature", "CFI_LP_UNLABELED CFI_SS"] },
};

function readProperties(cursor: Cursor, elf: Elf): Record<string, string> {
  const properties: Record<string, string> = {};
  while (cursor.remaining >= 8) {
    const type = cursor.u32();
    const data = cursor.sub(cursor.u32(), "property");
    cursor.align(wordBytesOf(elf));
    const [name, bits] = PROPERTIES[type] ?? MACHINE_PROPERTIES[elf.machine]?.[type] ?? [hex(type)];
    const value = data.remaining === 4 || data.remaining === 8 ? data.address(data.remaining) : undefined;
    properties[name] = value === undefined
      ? bytesToHex(data.data)
      : bits
      ? flagNames(bits, value)
      : hex(value);
  }
  return properties;
}
