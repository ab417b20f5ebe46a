import { type AddressRange, compareBigints } from "../../bytes/address.ts";
import { tolerate } from "../../bytes/error.ts";
import { countAtMost } from "../../bytes/tables/search.ts";
import type { Elf } from "../../elf/elf.ts";
import { sectionAddresses } from "../../elf/placement.ts";
import { STT, symbolTableOf } from "../../elf/symbols.ts";

/** From `address` up to the next mark, the bytes are data, Thumb code or the CPU's ordinary code. */
interface Mark {
  readonly address: bigint;
  readonly content: Content;
}

export type Content = "code" | "thumb" | "data";

const MAPPING_SYMBOLS: Readonly<Record<string, Content>> = { a: "code", x: "code", t: "thumb", d: "data" };
const MARKED_MACHINES = ["EM_ARM", "EM_AARCH64", "EM_RISCV"];
const DOLLAR = 0x24;

/** The executable sections or, without section headers, the executable segments. */
export function codeRanges(elf: Elf): (AddressRange & { readonly name: string })[] {
  const addresses = sectionAddresses(elf);
  const ranges = addresses.length > 1
    ? elf.sections().filter(({ flags, type }) => flags.includes("X") && type !== "NOBITS")
      .map(({ index, name, size }) => ({ name, start: addresses[index], size }))
    : elf.segments().filter(({ type, flags }) => type === "LOAD" && flags.includes("X"))
      .map(({ address, fileSize }) => ({ name: "LOAD", start: address, size: fileSize }));
  return ranges.map(({ name, start, size }) => ({ name, start, end: start + BigInt(size) }));
}

/**
 * Tells code from data, and Arm from Thumb. The ABIs of Arm and RISC-V mark each change with a mapping symbol
 * (`$a`, `$t`, `$x`, `$d`). A stripped Arm file keeps only bit 0 of each exported function's value.
 */
export class ContentMarks {
  readonly #marks: Mark[];

  constructor(code: Elf | undefined, symbols: Elf | undefined, warnings: string[]) {
    const files = [...new Set([code, symbols])].filter((elf) => elf !== undefined)
      .filter(({ machine }) => MARKED_MACHINES.includes(machine));
    const found = files.flatMap((elf) =>
      (["DYNSYM", "SYMTAB"] as const).flatMap((table) => tolerate(warnings, () => marksOf(elf, table)) ?? [])
    );
    this.#marks = (code?.machine === "EM_ARM" ? armDefaults(code) : []).concat(found)
      .sort((a, b) => compareBigints(a.address, b.address));
  }

  /** What is at an address, and where that may next change. */
  at(address: bigint): { content: Content; end: bigint | undefined } {
    const marks = this.#marks;
    const after = countAtMost(marks.length, (index) => marks[index].address, address);
    return { content: marks[after - 1]?.content ?? "code", end: marks[after]?.address };
  }
}

/** The linker's stubs are Arm code. The program's own is taken to be like its entry point. */
function armDefaults(elf: Elf): Mark[] {
  const { entry } = elf.header;
  return codeRanges(elf).map(({ name, start, end }): Mark => ({
    address: start,
    content: name === ".text" && entry & 1n && entry >= start && entry < end ? "thumb" : "code",
  }));
}

function marksOf(elf: Elf, type: "SYMTAB" | "DYNSYM"): Mark[] {
  const table = symbolTableOf(elf, type);
  if (!table) return [];
  const sections = elf.sections();
  const bases = elf.header.type === "REL" ? sectionAddresses(elf) : [];
  const [functions, mappings]: Mark[][] = [[], []];
  for (let index = 1; index < table.count; index++) {
    const section = table.sectionIndex(index);
    if (section <= 0 || sections[section]?.flags.includes("X") === false) continue;
    const name = table.nameOffset(index);
    const content = table.strings[name] === DOLLAR && table.type(index) === STT.NOTYPE
      ? MAPPING_SYMBOLS[String.fromCharCode(table.strings[name + 1])]
      : undefined;
    const isArmFunction = elf.machine === "EM_ARM" &&
      (table.type(index) === STT.FUNC || table.type(index) === STT.IFUNC);
    if (!content && !isArmFunction) continue;
    const address = table.value(index) + (bases[section] ?? 0n);
    if (content) mappings.push({ address, content });
    else functions.push({ address: address & ~1n, content: address & 1n ? "thumb" : "code" });
  }
  // Of two marks at one address the later counts, and a mapping symbol is the better evidence.
  return functions.concat(mappings);
}
