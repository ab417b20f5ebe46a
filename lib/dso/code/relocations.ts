import { compareBigints, hex } from "../../bytes/address.ts";
import { tolerate } from "../../bytes/error.ts";
import { viewOf } from "../../bytes/source.ts";
import { countAtMost } from "../../bytes/tables/search.ts";
import { type DraftInstruction, isDirectTransfer } from "../../disasm/instruction.ts";
import type { Elf } from "../../elf/elf.ts";
import { sectionAt } from "../../elf/internals.ts";
import { sectionAddresses } from "../../elf/placement.ts";
import { type Relocation, relocationsOfSection } from "../../elf/relocations.ts";
import { STT, type SymbolTable, symbolTableOf } from "../../elf/symbols.ts";
import { type TargetNames, withOffset } from "./names.ts";

/** Hints to the linker, which refer to nothing. */
const HINT = /_(NONE|RELAX|ALIGN|V4BX|TOCSAVE|ENTRY)$/;
/** The instruction reaches the symbol through the GOT, or the symbol is an offset in thread-local storage. */
const THROUGH_GOT = /GOT(?!OFF|PC$)|MIPS_CALL(16|_HI|_LO)/;
const THREAD_LOCAL = /TLS|TPOFF|TPREL/;
/** The field is relative to its own place, but x86 adds it to the instruction's end, and s390 to its start. */
const FROM_END = /^R_(X86_64|386)_.*(PC|PLT|GOTTPOFF|TLS[GL]D)/;
const FROM_START = /^R_390_.*(DBL|ENT)$/;

/** Gives the instructions of an object file the targets that they will have once it is linked. */
export class CodeRelocations {
  readonly #elf: Elf;
  readonly #names: TargetNames;
  readonly #symbols: SymbolTable | undefined;
  readonly #sectionStarts: readonly bigint[];
  /** In address order, with each `address` moved to where its section is placed. */
  readonly #relocations: Relocation[];

  constructor(elf: Elf, names: TargetNames, warnings: string[]) {
    this.#elf = elf;
    this.#names = names;
    this.#symbols = tolerate(warnings, () => symbolTableOf(elf, "SYMTAB"));
    const starts = this.#sectionStarts = sectionAddresses(elf);
    const sections = elf.sections();
    const tables = sections.filter(({ type, info }) =>
      type.includes("REL") && (sections[info]?.flags.includes("X") || sections[info]?.name === ".opd")
    );
    this.#relocations = tables.flatMap((table) =>
      tolerate(warnings, () =>
        Array.from(
          relocationsOfSection(elf, table),
          (relocation) => ({ ...relocation, address: starts[table.info] + relocation.address }),
        )) ?? []
    ).filter(({ type }) => !HINT.test(type)).sort((a, b) => compareBigints(a.address, b.address));
  }

  /** `batch` is in address order, at the addresses of `sectionAddresses`. */
  apply(batch: readonly DraftInstruction[]): void {
    const all = this.#relocations;
    let next = countAtMost(all.length, (index) => all[index].address, batch[0].address - 1n);
    batch.forEach((instruction, position) => {
      const first = next;
      const end = instruction.address + BigInt(instruction.size);
      while (next < all.length && all[next].address < end) next++;
      const previous = batch[position - 1];
      if (next > first) this.#relocate(instruction, all.slice(first, next));
      else if (previous?.relocations?.[0].type.startsWith("R_RISCV_CALL")) {
        // One relocation covers both auipc and jalr.
        instruction.target = previous.target;
        instruction.targetName = previous.targetName;
      }
    });
  }

  #relocate(instruction: DraftInstruction, own: readonly Relocation[]): void {
    instruction.relocations = own.map(({ type, symbol, addend }) => ({ type, symbol, addend }));
    const [relocation] = own;
    const { type, symbolIndex } = relocation;
    const isTransfer = isDirectTransfer(instruction);
    const offset = this.#offsetFromSymbol(instruction, relocation);
    instruction.target = null;
    const table = this.#symbols;
    // RISC-V's low half names the label of its high half, which has the symbol.
    if (!table || symbolIndex === 0 || symbolIndex >= table.count || type.includes("PCREL_LO12")) return;
    const name = this.#names.readable(relocation.symbol ?? "");
    const start = this.#sectionStarts[table.sectionIndex(symbolIndex) || -1];
    if (THROUGH_GOT.test(type)) instruction.targetName = `${name}@got`;
    else if (start === undefined || THREAD_LOCAL.test(type)) {
      instruction.targetName = withOffset(name, offset);
    } else {
      const isThumb = this.#elf.machine === "EM_ARM" && table.type(symbolIndex) === STT.FUNC;
      const value = table.value(symbolIndex) & (isThumb ? ~1n : ~0n);
      instruction.target = BigInt.asUintN(this.#elf.header.bits, start + value + offset);
      // A section or a local label says less than the name of what is at that place.
      const isAnonymous = table.type(symbolIndex) === STT.SECTION || /^(\.L|\$)/.test(name);
      // Past the section's ends lies another section only in our own placement of them.
      const size = sectionAt(this.#elf, table.sectionIndex(symbolIndex))!.size;
      const isInside = value + offset >= 0n && value + offset < size;
      instruction.targetName = (isAnonymous && isInside && this.#names.nameOf(instruction.target)) ||
        withOffset(name, offset);
      const entry = isTransfer ? this.#entryPointOf(instruction.target) : undefined;
      if (entry !== undefined) {
        instruction.target = entry;
        if (isAnonymous) instruction.targetName = this.#names.nameOf(entry) ?? hex(entry);
      }
    }
    // The field is still empty, so the decoder printed an address that the code will never go to.
    const shown = instruction.target === null ? instruction.targetName : hex(instruction.target);
    if (isTransfer) instruction.operands = instruction.operands.replace(/0x[0-9a-f]+$/, () => shown);
  }

  /** On ppc64 ELFv1 a call names a descriptor in .opd, and the linker sends it to the code in its first word. */
  #entryPointOf(descriptor: bigint): bigint | undefined {
    const [all, table] = [this.#relocations, this.#symbols!];
    if (this.#elf.machine !== "EM_PPC64") return undefined;
    const word = all[countAtMost(all.length, (index) => all[index].address, descriptor - 1n)];
    if (word?.address !== descriptor || word.type !== "R_PPC64_ADDR64" || word.symbolIndex >= table.count) {
      return undefined;
    }
    const start = this.#sectionStarts[table.sectionIndex(word.symbolIndex)] ?? 0n;
    return BigInt.asUintN(64, start + table.value(word.symbolIndex) + (word.addend ?? 0n));
  }

  /** How far from the relocation's symbol the instruction's target is. */
  #offsetFromSymbol(instruction: DraftInstruction, { type, address, addend }: Relocation): bigint {
    const inside = address - instruction.address;
    if (addend !== null) {
      if (FROM_END.test(type)) return addend + BigInt(instruction.size) - inside;
      return FROM_START.test(type) ? addend - inside : addend;
    }
    // With REL the addend is in the field, so it is already part of the decoded target.
    if (isDirectTransfer(instruction)) {
      const target = instruction.target!;
      return type === "R_MIPS_26" ? target & 0xfffffffn : BigInt.asIntN(32, target - address);
    }
    const isWord = /^R_(386_(32|GOTOFF)|ARM_ABS32)$/.test(type) && Number(inside) + 4 <= instruction.size;
    const isLittle = this.#elf.byteOrder === "little";
    return isWord ? BigInt(viewOf(instruction.bytes).getInt32(Number(inside), isLittle)) : 0n;
  }
}
