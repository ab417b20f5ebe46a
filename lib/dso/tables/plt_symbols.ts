import { COUNTED_PLTS, decodePlt, type PltSection } from "../../arch/plt.ts";
import { decodePowerPcStubs, POWERPC_STUB_BYTES } from "../../arch/powerpc_stubs.ts";
import { compareBigints, hex } from "../../bytes/address.ts";
import { viewOf } from "../../bytes/source.ts";
import { dynamicValue } from "../../elf/dynamic.ts";
import type { Elf } from "../../elf/elf.ts";
import { cursorOver, elfSource, wordBytesOf } from "../../elf/internals.ts";
import { type Relocation, relocationsOfSection } from "../../elf/relocations.ts";
import type { Section } from "../../elf/sections.ts";
import { offsetOfAddress } from "../../elf/segments.ts";
import type { NamedRange } from "../../symbol/symbol_list.ts";

const PLT_NAMES = [".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt"];

type IfuncNamer = (resolver: bigint) => string | undefined;

/** `puts@plt` for each stub, and `.plt` for the code that binds them. `ifuncAt` names an IFUNC by its resolver. */
export function pltSymbols(elf: Elf, ifuncAt: IfuncNamer): NamedRange[] {
  if (elf.header.type === "REL") return [];
  if (elf.machine === "EM_PPC64") return glinkSymbols(elf, ifuncAt);
  if (elf.machine === "EM_PPC") return powerPcStubs(elf).map((stub) => named(stub, ifuncAt));
  return [...sectionSymbols(elf, ifuncAt), ...elf.machine === "EM_MIPS" ? mipsLazyStubs(elf) : []];
}

function sectionSymbols(elf: Elf, ifuncAt: IfuncNamer): NamedRange[] {
  const sections = PLT_NAMES.flatMap((name) => elf.section(name) ?? [])
    .filter(({ type, flags }) => type === "PROGBITS" && flags.includes("X"));
  if (sections.length === 0) return [];
  const stubs = elf.machine in COUNTED_PLTS ? countedStubs(elf, sections[0]) : decodedStubs(elf, sections);
  const symbols = stubs.map((stub) => named(stub, ifuncAt));
  const [{ name, address, size }] = sections;
  const headerBytes = Math.min(size, Number((symbols[0]?.address ?? address + BigInt(size)) - address));
  return name === ".plt" && headerBytes > 0 ? [{ name, address, size: headerBytes }, ...symbols] : symbols;
}

interface Stub {
  readonly address: bigint;
  readonly size: number;
  readonly relocation: Relocation;
}

function named({ address, size, relocation: { symbol, addend } }: Stub, ifuncAt: IfuncNamer): NamedRange {
  return {
    // Naming an IFUNC takes a pass over the symbols, so it waits until the name is wanted.
    get name() {
      const name = symbol || (addend === null ? undefined : ifuncAt(addend));
      return `${name || `ifunc_${hex(addend ?? address)}`}@plt`;
    },
    address,
    size,
  };
}

/**
 * ppc64's .plt is data. Its stubs are in .glink, from 32 bytes past DT_PPC64_GLINK: one branch each in ELFv2,
 * and in ELFv1 a load of the index before it, which from 0x8000 on takes two instructions.
 */
function glinkSymbols(elf: Elf, ifuncAt: IfuncNamer): NamedRange[] {
  const glink = dynamicValue(elf.dynamic(), "PPC64_GLINK");
  const table = elf.section(".rela.plt");
  if (glink === undefined || table?.type !== "RELA") return [];
  const isElfV2 = (elf.header.flags & 3) === 2;
  let next = glink + 32n;
  return elf.relocations(table).map((relocation, index) => {
    const [address, size] = [next, isElfV2 ? 4 : index < 0x8000 ? 8 : 12];
    next += BigInt(size);
    return named({ address, size, relocation }, ifuncAt);
  });
}

/** Position-independent MIPS code has no PLT. An undefined function's value is the stub that binds it lazily. */
function mipsLazyStubs(elf: Elf): NamedRange[] {
  const section = elf.section(".MIPS.stubs");
  if (!section) return [];
  const end = section.address + BigInt(section.size);
  const stubs = elf.dynamicSymbols().map(({ name, address }) => ({
    name: `${name}@plt`,
    address: address & ~1n,
  }))
    .filter(({ address }) => address >= section.address && address < end)
    .sort((a, b) => compareBigints(a.address, b.address));
  const size = Number((stubs[1]?.address ?? end) - (stubs[0]?.address ?? end));
  return stubs.map((stub) => ({ ...stub, size }));
}

function powerPcStubs(elf: Elf): Stub[] {
  const text = elf.section(".text");
  if (text?.type !== "PROGBITS" || !elf.section(".rela.plt")) return [];
  const stubs = decodePowerPcStubs(codeOf(elf, text)).map(({ offset, slot }) => (
    { address: text.address + BigInt(offset), size: POWERPC_STUB_BYTES, slot }
  ));
  return withRelocations(elf, stubs).filter(({ relocation }) => relocation.section === ".rela.plt");
}

function codeOf(elf: Elf, section: Section): PltSection {
  return {
    code: viewOf(elf.sectionData(section)),
    address: section.address,
    got: dynamicValue(elf.dynamic(), "PLTGOT") ?? 0n,
    wordBytes: wordBytesOf(elf),
    isLittleEndian: elf.byteOrder === "little",
  };
}

function countedStubs(elf: Elf, plt: Section): Stub[] {
  const [header, size] = COUNTED_PLTS[elf.machine];
  const table = elf.section(".rela.plt");
  return (table ? elf.relocations(table) : []).slice(0, Math.max(0, (plt.size - header) / size))
    .map((relocation, index) => ({ address: plt.address + BigInt(header + index * size), size, relocation }));
}

function decodedStubs(elf: Elf, sections: Section[]): Stub[] {
  const stubs = sections.flatMap((section) => {
    const plt = codeOf(elf, section);
    const found = decodePlt(elf.machine, plt);
    return found.map(({ offset, slot }, index) => {
      const size = (found[index + 1]?.offset ?? plt.code.byteLength) - offset;
      return { address: section.address + BigInt(offset), size, slot };
    });
  });
  return withRelocations(elf, stubs);
}

/** The stubs whose slot the loader fills, each with that relocation. */
function withRelocations(
  elf: Elf,
  stubs: readonly { address: bigint; size: number; slot: bigint }[],
): Stub[] {
  const places = new Set(stubs.map(({ slot }) => Number(slot & 0xffffffffn)));
  const tables = [".rela.dyn", ".rel.dyn", ".rela.plt", ".rel.plt", ".rela.iplt"].flatMap((name) =>
    elf.section(name) ?? []
  );
  const relocations = tables.flatMap((table) => [...relocationsOfSection(elf, table, places)]);
  const bySlot = new Map(relocations.map((relocation) => [relocation.address, relocation]));
  return stubs.flatMap(({ address, size, slot }) => {
    const relocation = bySlot.get(slot);
    return relocation ? [{ address, size, relocation: withAddend(elf, relocation) }] : [];
  });
}

/** With REL, an IFUNC's resolver is in the slot itself. */
function withAddend(elf: Elf, relocation: Relocation): Relocation {
  const offset = offsetOfAddress(elf.segments(), relocation.address);
  if (relocation.symbol || relocation.addend !== null || offset === undefined) return relocation;
  const slot = cursorOver(elf, elfSource(elf).read(Number(offset), wordBytesOf(elf), "a GOT slot"));
  return { ...relocation, addend: slot.address(wordBytesOf(elf)) };
}
