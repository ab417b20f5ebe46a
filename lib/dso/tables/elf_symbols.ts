import { tolerate } from "../../bytes/error.ts";
import type { Elf } from "../../elf/elf.ts";
import { cursorOver, sectionAt } from "../../elf/internals.ts";
import { sectionAddresses } from "../../elf/placement.ts";
import { STB, STT, type SymbolTable, symbolTableOf } from "../../elf/symbols.ts";
import { offsetsHolding } from "../../symbol/name_search.ts";
import { SymbolIndex } from "../../symbol/symbol_index.ts";
import { BINDING, SymbolList, type SymbolName, TYPE } from "../../symbol/symbol_list.ts";
import type { Neighbourhood } from "./neighbourhood.ts";
import { pltSymbols } from "./plt_symbols.ts";

/** Our type for each ELF type that names an address. TLS values are offsets, so they are not among them. */
const TYPES = new Int8Array(16).fill(-1);
TYPES[STT.NOTYPE] = TYPE.label;
TYPES[STT.OBJECT] = TYPE.object;
TYPES[STT.FUNC] = TYPE.function;
TYPES[STT.IFUNC] = TYPE.ifunc;

/** Bit 0 of a function's value selects Thumb or microMIPS here, and is no part of the address. */
const MODE_BIT_MACHINES = ["EM_ARM", "EM_MIPS"];
const DOLLAR = 0x24;

/**
 * The .symtab of each file, the .dynsym and PLT of the runtime file, as one list in the runtime file's
 * addresses. With `near`, symbols that are not in it may be left out.
 */
export function gatherSymbols(
  runtime: Elf | undefined,
  others: readonly Elf[],
  warnings: string[],
  near?: Neighbourhood,
): SymbolList {
  const gather = (onlyType?: number) => {
    const list = new SymbolList();
    const add = (elf: Elf, type: "SYMTAB" | "DYNSYM") =>
      tolerate(warnings, () => {
        const table = symbolTableOf(elf, type);
        if (table) addTable(list, table, runtime ?? elf, onlyType, onlyType === undefined ? near : undefined);
      });
    for (const elf of new Set([...others, runtime])) if (elf) add(elf, "SYMTAB");
    if (runtime) add(runtime, "DYNSYM");
    return list;
  };
  // With `near`, PLT stubs are left out. An address in one is a miss, and the caller retries with all symbols.
  if (near) return gather();
  let ifuncs: SymbolIndex | undefined;
  const ifuncAt = (address: bigint) =>
    (ifuncs ??= new SymbolIndex(gather(TYPE.ifunc))).symbolAt(BigInt.asUintN(64, address))?.rawName;
  return gather().addNamed(
    (runtime && tolerate(warnings, () => pltSymbols(runtime, ifuncAt))) ?? [],
    TYPE.plt,
  );
}

/** What to add to a debug file's addresses: prelinking moves a binary after its debug file is split off. */
export function debugShift(runtime: Elf | undefined, debug: Elf): bigint {
  const [moved, original] = [runtime?.section(".text"), debug.section(".text")];
  return moved && original ? moved.address - original.address : 0n;
}

function addTable(
  list: SymbolList,
  table: SymbolTable,
  runtime: Elf,
  onlyType: number | undefined,
  near: Neighbourhood | undefined,
): void {
  const { elf, strings } = table;
  const { bases, ends } = sectionPlaces(elf, debugShift(runtime, elf));
  const hasSections = sectionAt(elf, 0) !== undefined;
  const modeMask = MODE_BIT_MACHINES.includes(elf.machine) ? ~1 : ~0;
  const descriptors = elf.machine === "EM_PPC64" ? elf.section(".opd")?.index : undefined;
  const entryPointOf = descriptors ? descriptorReader(runtime) : undefined;
  const names = table.names();
  const isInPlace = descriptors === undefined && bases.every((base) => base === undefined);
  const chosen = isInPlace ? near?.select(table) : undefined;
  const count = chosen ? chosen.length : table.count - 1;
  list.beginTable(
    Math.max(0, count),
    (index) => nameOf(table, index, names.at(table.nameOffset(index))),
    table.side.versionIndexes ? undefined : table,
    (word) => {
      const marks = offsetsHolding(strings, word);
      return (index) => marks[table.nameOffset(index)] === 1;
    },
  );
  for (let place = 0; place < count; place++) {
    const index = chosen ? chosen[place] : place + 1;
    const type = TYPES[table.type(index)];
    const section = table.sectionIndex(index);
    const name = table.nameOffset(index);
    if (type < 0 || section <= 0 || !strings[name] || (onlyType !== undefined && type !== onlyType)) continue;
    if (hasSections && !(ends[section] >= 0)) continue;
    if (type === TYPE.label && isAssemblerMark(strings, name)) continue;
    const isCode = type === TYPE.function || type === TYPE.ifunc;
    const binding = table.binding(index);
    const rank = binding === STB.LOCAL ? BINDING.local : binding === STB.WEAK ? BINDING.weak : BINDING.global;
    const low = table.valueLow(index) & (isCode ? modeMask : ~0);
    const high = table.valueHigh(index) | 0;
    // The low 32 bits suffice for the distance to the section's end, since no section is 4 GiB long.
    const size = table.size(index) || (hasSections ? -Math.max(0, (ends[section] - low) | 0) : -1);
    if (bases[section] === undefined && section !== descriptors) {
      list.add(high, low, size, type, rank, index);
      continue;
    }
    const address = (BigInt(high >>> 0) << 32n | BigInt(low >>> 0)) + (bases[section] ?? 0n);
    const entryPoint = section === descriptors && isCode ? entryPointOf!(address) : undefined;
    list.addAt(entryPoint ?? address, size, type, rank, index);
  }
}

/** For each loaded section: what to add to its symbols' values, if anything, and the low word of its last. */
function sectionPlaces(elf: Elf, shift: bigint): { bases: (bigint | undefined)[]; ends: number[] } {
  const isRelocatable = elf.header.type === "REL";
  const sections = elf.sections();
  return {
    bases: sectionAddresses(elf).map((address) => (isRelocatable ? address : shift) || undefined),
    ends: sections.map(({ flags, address, size }) =>
      flags.includes("A") ? Number(((isRelocatable ? 0n : address) + BigInt(size)) & 0xffffffffn) : -1
    ),
  };
}

/** ARM and RISC-V mapping symbols (`$x`, `$d.1`, `$xrv64i2p1`), local labels, and annobin's marks. */
function isAssemblerMark(strings: Uint8Array, name: number): boolean {
  if (strings[name] !== DOLLAR && strings[name] !== 0x2e && strings[name] !== 0x4c) return false;
  // deno-lint-ignore no-control-regex
  return /^(\$[adtx](\0|\.|rv)|\$L|\.L|\.annobin|L0\x01)/.test(
    String.fromCharCode(...strings.subarray(name, name + 8)),
  );
}

/** The linker writes a version into .symtab names, and keeps it in a table of its own for .dynsym. */
function nameOf(table: SymbolTable, index: number, text: string): SymbolName {
  const version = table.version(index);
  if (version) {
    return { text, version: version.name, isObsolete: !version.isNeeded && !table.isDefaultVersion(index) };
  }
  const parts = text.includes("@") ? /^([^@]+)(@@?)(?!plt$)([\w.]+)$/.exec(text) : null;
  return parts ? { text: parts[1], version: parts[3], isObsolete: parts[2] === "@" } : { text };
}

/** On ppc64 ELFv1 a function's symbol names a descriptor in .opd, whose first word is the code's address. */
function descriptorReader(runtime: Elf): (address: bigint) => bigint | undefined {
  const section = runtime.section(".opd");
  if (!section) return () => undefined;
  const places = sectionAddresses(runtime);
  if (runtime.header.type === "REL") {
    const symbols = symbolTableOf(runtime, "SYMTAB");
    const table = runtime.section(".rela.opd") ?? runtime.section(".crel.opd");
    const relocations = table && symbols ? runtime.relocations(table) : [];
    const targets = new Map(
      relocations.filter(({ symbolIndex }) => symbolIndex < symbols!.count).map((
        { address, symbolIndex, addend },
      ) => [
        places[section.index] + address,
        (places[symbols!.sectionIndex(symbolIndex)] ?? 0n) + symbols!.value(symbolIndex) + (addend ?? 0n),
      ]),
    );
    return (address) => targets.get(address);
  }
  const cursor = cursorOver(runtime, runtime.sectionData(section), section.name);
  return (address) => {
    const offset = Number(address - section.address);
    return offset >= 0 && offset + 8 <= cursor.data.length ? cursor.seek(offset).u64() : undefined;
  };
}
