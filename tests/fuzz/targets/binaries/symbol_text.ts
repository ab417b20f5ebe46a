import { SymbolIndex } from "../../../../lib/symbol/symbol_index.ts";
import { parseJitMap, parseKallsyms } from "../../../../lib/symbol/text_tables.ts";

export function seeds() {
  const kallsyms =
    "ffffffff81000000 T _stext\nffffffff81000040 t a\nffffffff81000100 T _etext\nffffffffc0000000 t b\t[m]\n";
  const jit = "1a00 20 JS:*f a.js:1\n1a10 ffffffffffffffff g\nfffffffffffffff0 40 h\n";
  return [[kallsyms, parseKallsyms], [jit, parseJitMap]].map(([text, parse]) => ({
    bytes: new TextEncoder().encode(text),
    parse,
  }));
}

export function walk(bytes, { parse }) {
  const index = new SymbolIndex(parse(bytes, "table", []), { laterWins: parse === parseJitMap });
  for (const { address } of index.find("*")) index.symbolAt(address);
}
