import { addWarning } from "../../bytes/error.ts";
import type { ElfSymbol } from "../../elf/symbols.ts";
import type { ObjectFile } from "./object_file.ts";
import { SLOT_BYTES } from "../isa/slots.ts";

/** An instruction that an ELF relocation names. */
export interface RelocatedSite {
  readonly symbol: ElfSymbol;
  readonly addend: number;
  readonly immediate: number;
  readonly isCall: boolean;
}

/** Gives the bytes from the start of the symbol's section to what the instruction means. */
type TargetReader = (site: RelocatedSite) => number;

/**
 * The immediate is a distance from the symbol: in bytes for a load, in instructions for a call. But GNU as 2.40
 * adds the symbol's own offset to it. It leaves no version in the file, so the reading that lands on more
 * symbols is taken.
 */
export function targetReader(file: ObjectFile, sites: readonly RelocatedSite[]): TargetReader {
  const standard: TargetReader = ({ symbol, addend, immediate, isCall }) =>
    file.offsetOf(symbol) + addend + (isCall ? (immediate + 1) * SLOT_BYTES : immediate);
  const oldGnu: TargetReader = (site) =>
    standard({ ...site, immediate: site.immediate - file.offsetOf(site.symbol) });
  // LLVM and libbpf's linker keep section names in .strtab.
  if (!file.elf.section(".shstrtab")) return standard;
  const score = (reader: TargetReader) => sites.reduce((sum, site) => sum + fit(file, site, reader(site)), 0);
  if (score(oldGnu) <= score(standard)) return standard;
  const cause =
    "its relocations add a symbol's offset twice, as those of GNU as 2.40 do; they are read as meant, but libbpf will misread them";
  addWarning(file.warnings, `${file.elf.path}: ${cause}`);
  return oldGnu;
}

/** How well a symbol fits an offset: 2 at its start, 1 within it, else 0. */
function fit(file: ObjectFile, { symbol }: RelocatedSite, offset: number): number {
  const distance = offset - file.offsetOf(symbol);
  return distance === 0 ? 2 : distance > 0 && distance < symbol.size ? 1 : 0;
}
