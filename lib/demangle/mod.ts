// Turns mangled C++ and Rust names into the text that c++filt prints. `demangle()` picks the scheme by the
// name's prefix. `itanium/` parses a C++ name into a tree and prints the tree, and `rust/` reads both of
// Rust's schemes. A name that does not parse is returned unchanged.
export { demangle, type DemangleOptions } from "./demangle.ts";
