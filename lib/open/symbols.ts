import { Elf } from "../elf/elf.ts";
import type { Renamer } from "../elf/nm/lines.ts";
import { SymbolListing } from "../elf/nm/listing.ts";
import type { SymbolListOptions } from "../elf/nm/rows.ts";
import { demangle } from "../demangle/demangle.ts";
import { demangleDirectly } from "../demangle/itanium/direct.ts";
import { openElf } from "./elf.ts";

export type { ListedSymbol, SymbolListing } from "../elf/nm/listing.ts";
export type { SymbolListOptions } from "../elf/nm/rows.ts";

const LIKE_NM: Renamer = {
  text: (name) => demangle(name, { like: "nm" }),
  bytes: (names, offset) => demangleDirectly(names, offset, false),
};

/**
 * Lists a file's symbols as GNU nm does, with the same symbols, type letters and order.
 *
 * @example
 * listSymbols("/bin/ls", { dynamic: true, undefinedOnly: true }).text()
 */
export function listSymbols(file: string | Uint8Array | Elf, options: SymbolListOptions = {}): SymbolListing {
  const elf = file instanceof Elf ? file : openElf(file);
  return new SymbolListing(elf, options, options.demangle ? LIKE_NM : undefined);
}
