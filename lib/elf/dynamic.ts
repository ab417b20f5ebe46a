import { type NameTable, nameTable } from "../arch/name_table.ts";
import { hex } from "../bytes/address.ts";
import type { Cursor } from "../bytes/cursor.ts";
import { ObjscopeError, tolerate } from "../bytes/error.ts";
import { NameReader } from "../bytes/text.ts";
import type { Elf } from "./elf.ts";
import { cursorOver, elfSource, sectionAt, wordBytesOf } from "./internals.ts";
import { segmentWithAddress } from "./segments.ts";

/** One entry of the dynamic section. */
export interface DynamicEntry {
  /** d_tag without `DT_`, such as `NEEDED`. */
  readonly tag: string;
  readonly value: bigint;
  /** The name or the flags that the value stands for, if any. */
  readonly text: string | null;
}

const TAGS = nameTable(
  "",
  `NULL NEEDED PLTRELSZ PLTGOT HASH STRTAB SYMTAB RELA RELASZ RELAENT STRSZ SYMENT INIT FINI SONAME RPATH SYMBOLIC
  REL RELSZ RELENT PLTREL DEBUG TEXTREL JMPREL BIND_NOW INIT_ARRAY FINI_ARRAY INIT_ARRAYSZ FINI_ARRAYSZ RUNPATH
  FLAGS 32=PREINIT_ARRAY PREINIT_ARRAYSZ SYMTAB_SHNDX RELRSZ RELR RELRENT 0x6000000f=ANDROID_REL ANDROID_RELSZ
  ANDROID_RELA ANDROID_RELASZ 0x6ffffdf4=GNU_FLAGS_1 GNU_PRELINKED GNU_CONFLICTSZ GNU_LIBLISTSZ CHECKSUM PLTPADSZ
  MOVEENT MOVESZ FEATURE POSFLAG_1 SYMINSZ SYMINENT 0x6ffffef5=GNU_HASH TLSDESC_PLT TLSDESC_GOT GNU_CONFLICT
  GNU_LIBLIST CONFIG DEPAUDIT AUDIT PLTPAD MOVETAB SYMINFO 0x6ffffff0=VERSYM 0x6ffffff9=RELACOUNT RELCOUNT FLAGS_1
  VERDEF VERDEFNUM VERNEED VERNEEDNUM 0x7ffffffd=AUXILIARY USED FILTER`,
);
const MACHINE_TAGS: Record<string, NameTable> = {
  EM_X86_64: nameTable("X86_64_", "0x70000000=PLT PLTSZ 0x70000003=PLTENT"),
  EM_AARCH64: nameTable("AARCH64_", "0x70000001=BTI_PLT 0x70000003=PAC_PLT 0x70000005=VARIANT_PCS"),
  EM_PPC: nameTable("PPC_", "0x70000000=GOT OPT"),
  EM_PPC64: nameTable("PPC64_", "0x70000000=GLINK OPD OPDSZ OPT"),
  EM_RISCV: nameTable("RISCV_", "0x70000001=VARIANT_CC"),
  EM_SPARCV9: nameTable("SPARC_", "0x70000001=REGISTER"),
  EM_MIPS: nameTable(
    "MIPS_",
    `0x70000001=RLD_VERSION TIME_STAMP ICHECKSUM IVERSION FLAGS BASE_ADDRESS 0x7000000a=LOCAL_GOTNO
    0x70000011=SYMTABNO UNREFEXTNO GOTSYM HIPAGENO 0x70000016=RLD_MAP 0x70000032=PLTGOT 0x70000035=RLD_MAP_REL XHASH`,
  ),
};
const NAME_TAGS = [
  "NEEDED",
  "SONAME",
  "RPATH",
  "RUNPATH",
  "AUXILIARY",
  "FILTER",
  "CONFIG",
  "DEPAUDIT",
  "AUDIT",
];
const FLAG_NAMES: Record<string, string> = {
  FLAGS: "ORIGIN SYMBOLIC TEXTREL BIND_NOW STATIC_TLS",
  FLAGS_1:
    "NOW GLOBAL GROUP NODELETE LOADFLTR INITFIRST NOOPEN ORIGIN DIRECT TRANS INTERPOSE NODEFLIB NODUMP " +
    "CONFALT ENDFILTEE DISPRELDNE DISPRELPND NODIRECT IGNMULDEF NOKSYMS NOHDR EDITED NORELOC SYMINTPOSE " +
    "GLOBAUDIT SINGLETON STUB PIE",
};

export function readDynamic(elf: Elf): DynamicEntry[] {
  const section = elf.sections().find(({ name, type }) => type === "DYNAMIC" || name === ".dynamic");
  const segment = elf.segments().find(({ type }) => type === "DYNAMIC");
  if (!section && !segment) return [];
  // A separate debug file keeps the segment, but its section says that the bytes are gone.
  const bytes = section
    ? elf.sectionData(section)
    : elfSource(elf).read(Number(segment!.fileOffset), segment!.fileSize, "the dynamic segment");
  const cursor = cursorOver(elf, bytes, ".dynamic");
  const entries: { tag: string; value: bigint; text: string | null }[] = [];
  while (cursor.remaining >= 2 * wordBytesOf(elf) && entries.at(-1)?.tag !== "NULL") {
    const id = cursor.amount(wordBytesOf(elf));
    const tag = TAGS(id) ?? MACHINE_TAGS[elf.machine]?.(id) ?? hex(id);
    const value = cursor.address(wordBytesOf(elf));
    entries.push({ tag, value, text: tag in FLAG_NAMES ? flagNames(FLAG_NAMES[tag], value) : null });
  }
  const named = entries.filter(({ tag }) => NAME_TAGS.includes(tag));
  if (named.length === 0) return entries;
  tolerate(elf.warnings, () => {
    const linked = section && sectionAt(elf, section.link);
    const table = linked?.type === "STRTAB" ? elf.sectionData(linked) : dynamicStrings(elf, entries);
    const names = new NameReader(table, cursor.place);
    for (const entry of named) entry.text = names.at(Number(entry.value));
  });
  return entries;
}

/** The names of the bits that are set. The list of names starts at bit 0. */
export function flagNames(names: string, value: bigint): string {
  const known = names.split(" ");
  const set = known.filter((_, bit) => (value >> BigInt(bit)) & 1n);
  const others = value >> BigInt(known.length) << BigInt(known.length);
  return (others ? [...set, hex(others)] : set).join(" ");
}

export function dynamicValue(entries: readonly DynamicEntry[], tag: string): bigint | undefined {
  return entries.find((entry) => entry.tag === tag)?.value;
}

export function dynamicStrings(elf: Elf, entries: readonly DynamicEntry[]): Uint8Array {
  return dynamicTable(elf, entries, "STRTAB", Number(dynamicValue(entries, "STRSZ") ?? 0))?.data ??
    new Uint8Array();
}

/** The table that a dynamic entry points at. With no `size`, it runs to the end of its segment. */
export function dynamicTable(
  elf: Elf,
  entries: readonly DynamicEntry[],
  tag: string,
  size?: number,
): Cursor | undefined {
  const address = dynamicValue(entries, tag);
  if (address === undefined || size === 0) return undefined;
  const segment = segmentWithAddress(elf.segments(), address);
  if (!segment) {
    throw new ObjscopeError("malformed", `DT_${tag} (${hex(address)}) is in no loadable segment`, {
      path: elf.path,
    });
  }
  const inside = Number(address - segment.address);
  const bytes = elfSource(elf).read(
    Number(segment.fileOffset) + inside,
    size ?? segment.fileSize - inside,
    `DT_${tag}`,
  );
  return cursorOver(elf, bytes, `DT_${tag}`);
}
