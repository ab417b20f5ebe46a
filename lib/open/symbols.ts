import { Elf } from "../elf/elf.ts";
import type { Renamer } from "../elf/symbol_lines.ts";
import { SymbolListing } from "../elf/symbol_listing.ts";
import type { SymbolListOptions } from "../elf/symbol_rows.ts";
import { demangle } from "../symbol/demangle/demangle.ts";
import { demangleDirectly } from "../symbol/demangle/itanium_direct.ts";
import { openElf } from "./elf.ts";

export type { ListedSymbol, SymbolListing } from "../elf/symbol_listing.ts";
export type { SymbolListOptions } from "../elf/symbol_rows.ts";

const LIKE_NM: Renamer = {
  text: (name) => demangle(name, { like: "nm" }),
  bytes: (names, offset) => demangleDirectly(names, offset, false),
};

/**
 * Lists a file's symbols as GNU nm does: its choice of symbols, its type letters and its order.
 *
 * @example
 * listSymbols("/bin/ls", { dynamic: true, undefinedOnly: true }).text()
 */
export function listSymbols(file: string | Uint8Array | Elf, options: SymbolListOptions = {}): SymbolListing {
  const elf = file instanceof Elf ? file : openElf(file);
  return new SymbolListing(elf, options, options.demangle ? LIKE_NM : undefined);
}
