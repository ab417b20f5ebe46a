export { demangle, type DemangleOptions } from "./demangle/demangle.ts";
export type { SymbolRange } from "./symbol_index.ts";
