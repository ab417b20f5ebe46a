import { hex } from "../../bytes/address.ts";
import { tolerate } from "../../bytes/error.ts";
import { decodeText } from "../../bytes/text.ts";
import { demangle } from "../../demangle/demangle.ts";
import { cpuOf } from "../../disasm/cpu.ts";
import { decodeBatches, type DecodeContext } from "../../disasm/decode.ts";
import { dynamicValue } from "../../elf/dynamic.ts";
import type { Elf } from "../../elf/elf.ts";
import { cursorOver, wordBytesOf } from "../../elf/internals.ts";
import { sectionAddresses } from "../../elf/placement.ts";
import { type Relocation, relocationsOfSection } from "../../elf/relocations.ts";
import type { Section } from "../../elf/sections.ts";
import { symbolTableOf } from "../../elf/symbols.ts";
import type { DsoInternals } from "../internals.ts";

const CACHED_NAMES = 1 << 14;
/** Characters shown of a string constant. */
const STRING_LENGTH = 48;
const PPC64_STUB_BYTES = 12;
const PAGE_BYTES = 4096;
const CACHED_PAGES = 256;
const GOT_SECTIONS = [".got", ".got.plt", ".plt", ".toc"];
/** gp points this far into MIPS's GOT, and r2 into ppc64's, so that 16-bit offsets reach more of it. */
const GOT_BIAS = { mips: 0x7ff0n, ppc64: 0x8000n };

type PlacedSection = Section & { readonly start: bigint; readonly end: bigint };

export function withOffset(name: string, offset: bigint): string {
  return offset === 0n ? name : `${name}${offset > 0n ? "+" : ""}${hex(offset)}`;
}

/** Names what instructions refer to in one binary: a symbol, a GOT slot, a string, or a place in a section. */
export class TargetNames {
  readonly #inside: DsoInternals;
  readonly #elf: Elf | undefined;
  readonly #sections: readonly PlacedSection[];
  readonly #names = new Map<bigint, string | null>();
  readonly #pages = new Map<bigint, Uint8Array>();
  #slots?: Map<bigint, Relocation>;

  constructor(inside: DsoInternals) {
    this.#inside = inside;
    const elf = this.#elf = inside.code;
    const starts = elf ? sectionAddresses(elf) : [];
    this.#sections = (elf?.sections() ?? []).filter(({ flags }) =>
      flags.includes("A") && !flags.includes("T")
    )
      .map((each) => ({ ...each, start: starts[each.index], end: starts[each.index] + BigInt(each.size) }));
  }

  nameOf(address: bigint): string | null {
    let name = this.#names.get(address);
    if (name === undefined) {
      if (this.#names.size >= CACHED_NAMES) this.#names.clear();
      this.#names.set(address, name = this.#find(address));
    }
    return name;
  }

  /** A symbol's name as the user asked to see names. */
  readable(rawName: string): string {
    return this.#inside.options.demangle === false ? rawName : demangle(rawName);
  }

  /** What the decoders can use of this binary. */
  context(): DecodeContext {
    const elf = this.#elf;
    if (!elf || elf.header.type === "REL") return {};
    return {
      isAddress: elf.header.type === "EXEC" ? (value, use) => this.#isAddress(value, use) : undefined,
      globalPointer: this.#globalPointer(elf),
      readLiteral: (address) => {
        const bytes = this.#bytesAt(address, 4);
        return bytes.length === 4 ? cursorOver(elf, bytes).u32() : undefined;
      },
    };
  }

  /** What the GOT slot at this address will hold: the address of an import, or of a place in this binary. */
  slotAt(address: bigint): { import: string } | { address: bigint } | undefined {
    const elf = this.#elf;
    const section = this.#sectionAt(address);
    if (!elf || !section || !GOT_SECTIONS.includes(section.name) || section.flags.includes("X")) {
      return undefined;
    }
    const relocation = (this.#slots ??= this.#readSlots(elf)).get(address);
    const name = relocation?.symbol ?? (elf.machine === "EM_MIPS" ? mipsImport(elf, address) : undefined);
    if (name) return { import: name };
    if (relocation && !/RELATIVE/.test(relocation.type)) return undefined;
    const bytes = this.#bytesAt(address, wordBytesOf(elf));
    const stored = bytes.length === wordBytesOf(elf) ? cursorOver(elf, bytes).address(bytes.length) : 0n;
    const value = relocation?.addend ?? stored;
    return value === 0n ? undefined : { address: value };
  }

  #find(address: bigint): string | null {
    const section = this.#sectionAt(address);
    const slot = this.slotAt(address);
    if (slot && "import" in slot) return `${this.readable(slot.import)}@got`;
    const pointee = slot && this.#inside.symbols.symbolAt(slot.address);
    if (pointee && pointee.address === slot.address) return `${pointee.name}@got`;
    const symbol = this.#inside.symbols.symbolAt(address);
    // A string says more than the compiler's own name for it, or than a label that only seems to cover it.
    const isNamed = symbol && !/^(\.L|\$)/.test(symbol.name) &&
      (!symbol.isSizeInferred || symbol.address === address);
    const other = isNamed ? undefined : this.#stringAt(address, section) ?? this.#stubAt(address, section);
    if (other !== undefined) return other;
    const owner = symbol ?? (section?.flags.includes("X") ? this.#inside.functionBounds(address) : undefined);
    if (owner) return withOffset(owner.name, address - owner.address);
    return section ? withOffset(section.name, address - section.start) : null;
  }

  /** A constant may look like an address by chance, so it must be exactly that of a symbol or a string. */
  #isAddress(value: bigint, use: "immediate" | "memory" | "per-cpu"): boolean {
    const section = this.#sectionAt(value);
    // The kernel's per-CPU variables are linked at 0.
    if (!section || (section.start === 0n) !== (use === "per-cpu")) return false;
    if (use !== "immediate" || value >> 32n !== 0n) return true;
    return this.#inside.symbols.symbolAt(value)?.address === value ||
      this.#stringAt(value, section) !== undefined;
  }

  #stringAt(address: bigint, section: PlacedSection | undefined): string | undefined {
    if (!section || !/^\.rodata(?!\.cst)/.test(section.name)) return undefined;
    const bytes = this.#bytesAt(address, STRING_LENGTH + 1);
    const end = bytes.findIndex((byte) => byte > 0x7e || (byte < 0x20 && byte !== 9 && byte !== 10));
    // Binary data often starts with one or two printable bytes.
    const isText = end < 0 ? bytes.length > STRING_LENGTH : bytes[end] === 0 && end >= 3;
    if (!isText) return undefined;
    return JSON.stringify(decodeText(bytes.subarray(0, end < 0 ? STRING_LENGTH : end))) +
      (end < 0 ? "..." : "");
  }

  /** ppc64's linker puts call stubs among the code. Each loads r12 from the function's slot, and jumps there. */
  #stubAt(address: bigint, section: PlacedSection | undefined): string | undefined {
    const elf = this.#elf!;
    if (!section?.flags.includes("X") || elf.machine !== "EM_PPC64") return undefined;
    const read = (offset: number, length: number) => this.#bytesAt(address + BigInt(offset), length);
    const [code = []] = decodeBatches(cpuOf(elf.header), address, PPC64_STUB_BYTES, read, this.context());
    const load = code.find(({ mnemonic }) => mnemonic !== "std" && mnemonic !== "addis");
    const slot = load?.operands.startsWith("r12,") && load.target !== null
      ? this.slotAt(load.target)
      : undefined;
    return slot && "import" in slot ? `${this.readable(slot.import)}@plt` : undefined;
  }

  #sectionAt(address: bigint): PlacedSection | undefined {
    return this.#sections.find(({ start, end }) => address >= start && address < end);
  }

  /** Small reads go by pages, since each read opens the file. */
  #bytesAt(address: bigint, length: number): Uint8Array {
    const inside = Number(address % BigInt(PAGE_BYTES));
    const start = address - BigInt(inside);
    if (!this.#pages.has(start)) {
      if (this.#pages.size >= CACHED_PAGES) this.#pages.clear();
      this.#pages.set(start, this.#read(start, PAGE_BYTES));
    }
    const page = this.#pages.get(start)!;
    const isWhole = page.length === PAGE_BYTES && inside + length <= PAGE_BYTES;
    return isWhole ? page.subarray(inside, inside + length) : this.#read(address, length);
  }

  #read(address: bigint, length: number): Uint8Array {
    return tolerate(this.#inside.warnings, () => this.#inside.codeAt(address, length)) ?? new Uint8Array();
  }

  #readSlots(elf: Elf): Map<bigint, Relocation> {
    const tables = this.#sections.filter(({ type }) => type === "REL" || type === "RELA");
    const gots = this.#sections.filter(({ name, flags }) =>
      GOT_SECTIONS.includes(name) && !flags.includes("X")
    );
    const slots = new Map<bigint, Relocation>();
    for (const table of tables) {
      tolerate(this.#inside.warnings, () => {
        for (const relocation of relocationsOfSection(elf, table)) {
          const { address } = relocation;
          if (gots.some(({ start, end }) => address >= start && address < end)) {
            slots.set(address, relocation);
          }
        }
      });
    }
    return slots;
  }

  #globalPointer(elf: Elf): bigint | undefined {
    const got = elf.section(".got")?.address;
    if (elf.machine === "EM_MIPS") return got && got + GOT_BIAS.mips;
    // The first word of the GOT holds the value, since the linker may align it.
    if (elf.machine === "EM_PPC64" && got !== undefined) {
      const bytes = this.#bytesAt(got, 8);
      return (bytes.length === 8 && cursorOver(elf, bytes).u64()) || got + GOT_BIAS.ppc64;
    }
    if (elf.machine !== "EM_RISCV") return undefined;
    return elf.symbols().find(({ name }) => name === "__global_pointer$")?.address;
  }
}

/** MIPS has no relocations for its GOT: after the local slots, one follows for each of the last dynamic symbols. */
function mipsImport(elf: Elf, address: bigint): string | undefined {
  const [got, locals, first] = ["PLTGOT", "MIPS_LOCAL_GOTNO", "MIPS_GOTSYM"].map((tag) =>
    dynamicValue(elf.dynamic(), tag)
  );
  const table = symbolTableOf(elf, "DYNSYM");
  if (got === undefined || locals === undefined || first === undefined || !table) return undefined;
  const slot = (address - got) / BigInt(wordBytesOf(elf)) - locals;
  return slot >= 0n && first + slot < table.count ? table.at(Number(first + slot)).name : undefined;
}
