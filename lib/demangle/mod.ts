// Turns mangled C++ and Rust names into the text that c++filt prints. `demangle()` picks the scheme by the
// name's prefix. `itanium/` parses a C++ name into a tree and prints the tree, and `rust/` reads both of
// Rust's schemes. A name that does not parse is returned unchanged. `short_names.ts` shortens demangled names
// for a terminal, and `stable_name.ts` drops the parts that differ between two builds.
export { demangle, type DemangleOptions } from "./demangle.ts";
