import type { ElfSymbol } from "./symbols.ts";

/**
 * Gives the symbols of .symtab their versions, which only .dynsym has a table for. GNU ld appends the version to
 * some names, as in `puts@GLIBC_2.2.5`. Other symbols take it from their entry in .dynsym.
 */
export function withVersions(symbols: ElfSymbol[], dynamic: readonly ElfSymbol[]): ElfSymbol[] {
  const versioned = Map.groupBy(dynamic.filter(({ version }) => version !== null), ({ name }) => name);
  return symbols.map((symbol) => {
    const parts = symbol.type === "FILE" || symbol.type === "SECTION"
      ? null
      : /^([^@]+)(@@?)([^@]+)$/.exec(symbol.name);
    if (parts) {
      const isDefaultVersion = parts[2] === "@@" && symbol.section !== "UND";
      // A local name with one @ is more likely a label, such as `puts@plt`, unless .dynsym has that version.
      const isVersion = symbol.binding !== "LOCAL" ||
        versioned.get(parts[1])?.some(({ version }) => version === parts[3]);
      return isVersion ? { ...symbol, name: parts[1], version: parts[3], isDefaultVersion } : symbol;
    }
    const twins = versioned.get(symbol.name)?.filter(({ address, section }) =>
      address === symbol.address && section === symbol.section
    );
    const twin = twins?.find(({ isDefaultVersion }) => isDefaultVersion) ?? twins?.[0];
    return twin ? { ...symbol, version: twin.version, isDefaultVersion: twin.isDefaultVersion } : symbol;
  });
}
