import type { BtfValue } from "../../ctype/decode.ts";
import type { BtfType } from "../../btf/type.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { cursorOver, sectionAt } from "../../elf/internals.ts";
import type { Section } from "../../elf/sections.ts";
import type { Reference } from "./code_sections.ts";
import { isMapSection } from "./maps.ts";
import { JUMP_TABLES, type ObjectFile } from "./object_file.ts";
import { pointersOf } from "./pointers.ts";

/** A section of variables or constants. A loader makes a map of each, but for an arena's. */
export interface BpfDataSection {
  readonly name: string;
  readonly size: number;
  readonly isReadOnly: boolean;
  /** The initial content; null where it is all zeros, as in .bss. */
  readonly data: Uint8Array | null;
}

/** A global or static variable. */
export interface BpfGlobal {
  /** A function's static variable is named `FUNCTION.NAME` by clang. */
  readonly name: string;
  readonly section: string;
  /** Bytes from the start of that section. */
  readonly offset: number;
  readonly size: number;
  /** Null without BTF. */
  readonly type: BtfType | null;
  readonly isStatic: boolean;
  readonly isReadOnly: boolean;
  /** The initial value, decoded by its type; without BTF, an unsigned number or bytes. Null past 64 KiB. */
  readonly value: BtfValue | null;
}

const DATA_NAMES = /^\.(data|rodata|bss|percpu|addr_space|arena)(\.|$)/;

export function holdsData(section: Section): boolean {
  return (section.type === "PROGBITS" || section.type === "NOBITS") && !section.flags.includes("X") &&
    !isMapSection(section) && section.name !== JUMP_TABLES;
}

/** The sections that libbpf takes for data, and any other that the code refers to, by section index. */
export function readDataSections(
  file: ObjectFile,
  references: readonly Reference[],
): Map<number, BpfDataSection> {
  const used = new Set(references.map(({ sectionIndex }) => sectionIndex));
  const found = new Map<number, BpfDataSection>();
  for (const section of file.elf.sections()) {
    const { name, size, index, type } = section;
    if (!holdsData(section) || size === 0 || !(DATA_NAMES.test(name) || used.has(index))) continue;
    const data = type === "NOBITS" ? null : file.tolerate(() => file.elf.sectionData(section));
    if (data === undefined) continue;
    file.spend(data?.length ?? 0, section);
    found.set(index, { name, size: data?.length ?? size, isReadOnly: name.startsWith(".rodata"), data });
  }
  return found;
}

export function readGlobals(file: ObjectFile, sections: ReadonlyMap<number, BpfDataSection>): BpfGlobal[] {
  let decodedBytes = 0;
  return [...sections].flatMap(([index, { name: section, size: sectionSize, data, isReadOnly }]) => {
    const header = sectionAt(file.elf, index)!;
    for (const { offset, name } of data ? pointersOf(file, header, data) : []) {
      const holder = file.symbolCovering(index, offset)?.name ?? `offset ${offset}`;
      file.warn(header, `${holder} holds the address of ${name}, which loaders do not fill in`);
    }
    return file.symbolsIn(header).flatMap((symbol): BpfGlobal[] => {
      const { name } = symbol;
      if (name.startsWith(".L")) return [];
      const offset = file.offsetOf(symbol);
      const type = file.variableType(symbol);
      const size = symbol.size || (file.tolerate(() => type?.size) ?? 0);
      if (offset < 0 || offset + size > sectionSize) {
        file.warn(header, `variable ${name} reaches past the end of its section`);
        return [];
      }
      const isDecoded = size <= LIMITS.bpfGlobalBytes && (decodedBytes += size) <= LIMITS.bpfAllGlobalsBytes;
      const bytes = isDecoded ? data?.subarray(offset, offset + size) ?? new Uint8Array(size) : null;
      const value = bytes && (file.tolerate(() => decodeValue(file, bytes, type)) ?? null);
      return [{ name, section, offset, size, type, isStatic: symbol.binding === "LOCAL", isReadOnly, value }];
    });
  });
}

/** A function's static variable may be named without the function, if that is unambiguous. */
export function findGlobal(all: readonly BpfGlobal[], name: string): BpfGlobal | undefined {
  const statics = all.filter((each) => each.name.endsWith(`.${name}`));
  return all.find((each) => each.name === name) ?? (statics.length === 1 ? statics[0] : undefined);
}

/** As `findGlobal`, but throws `not-found`. */
export function globalNamed(all: readonly BpfGlobal[], name: string, path: string): BpfGlobal {
  const found = findGlobal(all, name);
  if (found) return found;
  const names = all.map(({ name }) => name).filter((name) => !name.includes(".")).slice(0, 20);
  throw new ObjscopeError("not-found", `no global named ${name} (it has ${names.join(", ") || "none"})`, {
    path,
  });
}

function decodeValue(file: ObjectFile, bytes: Uint8Array, type: BtfType | null): BtfValue {
  if (type && (type.size ?? Infinity) <= bytes.length) return type.decode(bytes);
  const cursor = cursorOver(file.elf, bytes);
  switch (bytes.length) {
    case 1:
      return cursor.u8();
    case 2:
      return cursor.u16();
    case 4:
      return cursor.u32();
    case 8:
      return cursor.u64();
    default:
      return new Uint8Array(bytes);
  }
}
