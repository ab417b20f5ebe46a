import { LIMITS } from "../../bytes/limits.ts";
import { countAtMost } from "../../bytes/tables/search.ts";
import { type Dso, internalsOf, type SymbolMatch } from "../../dso/dso.ts";

/** Symbols of vmlinux that a kallsyms may leave out, so that the symbol before them looks longer. */
const UNLISTED = /^__(pfx|cfi|kcfi)_/;

/**
 * Those of one name's symbols that have the size that the kernel printed. That is the distance to the next
 * symbol of kallsyms, padding and all, rather than the size in the ELF file.
 */
export function withKernelSize(dso: Dso, symbols: readonly SymbolMatch[], size: number): SymbolMatch[] {
  for (const fits of [reachesNextSymbol, hasOwnSize, endsModuleSection]) {
    const fitting = symbols.filter((symbol) => fits(dso, symbol, size));
    if (fitting.length > 0) return fitting;
  }
  return [];
}

function* symbolsAfter(dso: Dso, address: bigint) {
  const { symbols } = internalsOf(dso);
  const startOf = (extent: number) =>
    BigInt(symbols.starts[2 * extent + 1]) << 32n | BigInt(symbols.starts[2 * extent]);
  const first = countAtMost(symbols.count, startOf, address);
  for (let extent = first; extent < Math.min(symbols.count, first + LIMITS.kernelSizeSymbols); extent++) {
    yield symbols.symbol(extent);
  }
}

function reachesNextSymbol(dso: Dso, { address }: SymbolMatch, size: number): boolean {
  for (const next of symbolsAfter(dso, address)) {
    if (next.address - address === BigInt(size)) return true;
    if (next.type !== "label" && !UNLISTED.test(next.rawName)) break;
  }
  return false;
}

function hasOwnSize(_: Dso, symbol: SymbolMatch, size: number): boolean {
  return symbol.size === size;
}

/** What follows the last function of a module's section is the loader's choice: often the end of a page. */
function endsModuleSection(dso: Dso, symbol: SymbolMatch, size: number): boolean {
  if ((dso.elf ?? dso.debugElf)?.header.type !== "REL" || size < symbol.size) return false;
  const section = internalsOf(dso).spans.find(({ address, memorySize }) =>
    address <= symbol.address && symbol.address - address < memorySize
  );
  const next = symbolsAfter(dso, symbol.address).next().value;
  return !section || !next || next.address - section.address >= section.memorySize;
}
