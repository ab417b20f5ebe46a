// How an index and the files at hand are compared. A build id says that they describe the same code, and the
// fingerprints say whether they would give the same answers.
import { hex } from "../../bytes/address.ts";
import { bytesToHex } from "../../bytes/text.ts";
import type { Elf } from "../../elf/elf.ts";
import type { Search } from "./search.ts";

/** Other DWARF of the same code, such as that of a build with more detail, differs in the size of one of these. */
const LINE_SECTIONS = /^\.z?debug_(info|line|abbrev|str)$/;

/** The build id or, for a Go program without one, the id that Go's linker notes. */
export function indexIdOf({ buildId, runtime, symbols }: Search): string | undefined {
  if (buildId) return buildId;
  const elf = (runtime ?? symbols)?.elf;
  const note = elf?.section(".note.go.buildid");
  // The note's header and its owner's name take 16 bytes.
  if (note?.type !== "NOTE" || note.size <= 48 || note.size > 128) return undefined;
  return bytesToHex(elf!.sectionData(note).subarray(16));
}

/** Changes when the search finds another symbol table, or finds or loses the binary with its .dynsym and PLT. */
export function symbolsFingerprint({ runtime, symbols }: Search): string {
  if (!symbols?.elf) return "";
  return `${sizesOf(symbols.elf, /^\.(symtab|strtab)$/)}; ${
    runtime?.elf ? sizesOf(runtime.elf, /^\.dynsym$/) : "-"
  }`;
}

/** Prelinking moves a binary and keeps its build id. Empty when no file is at hand. */
export function layoutFingerprint({ runtime, symbols, dwarf }: Search): string {
  const text = (runtime ?? dwarf ?? symbols)?.elf?.section(".text");
  return text ? `${text.size} bytes of .text at ${hex(text.address)}` : "";
}

export function dwarfFingerprint({ dwarf }: Search): string {
  return dwarf?.elf ? sizesOf(dwarf.elf, LINE_SECTIONS) : "";
}

function sizesOf(elf: Elf, names: RegExp): string {
  return elf.sections().filter(({ name }) => names.test(name)).slice(0, 16)
    .map(({ name, size }) => `${name} ${size}`).join(", ");
}
