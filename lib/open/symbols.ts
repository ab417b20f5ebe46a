import { Elf } from "../elf/elf.ts";
import { SymbolListing, type SymbolListOptions } from "../elf/symbol_listing.ts";
import { demangle } from "../symbol/demangle/demangle.ts";
import { openElf } from "./elf.ts";

export type { ListedSymbol, SymbolListing, SymbolListOptions } from "../elf/symbol_listing.ts";

const LIKE_NM = { like: "nm" } as const;

/**
 * Lists a file's symbols as GNU nm does: its choice of symbols, its type letters and its order.
 *
 * @example
 * listSymbols("/bin/ls", { dynamic: true, undefinedOnly: true }).text()
 */
export function listSymbols(file: string | Uint8Array | Elf, options: SymbolListOptions = {}): SymbolListing {
  const elf = file instanceof Elf ? file : openElf(file);
  return new SymbolListing(elf, options, options.demangle ? (name) => demangle(name, LIKE_NM) : undefined);
}
