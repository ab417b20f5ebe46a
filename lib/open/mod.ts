// The API's entry points that take a path. Format folders read only bytes, so each function here opens the
// file through `host` and hands it to its format: `openElf()` gives an `Elf`, `openBtf()` a `Btf`, and so on.
// `bpf/` has those for BPF objects, sources, packets and what the kernel has loaded. There is no list of
// exports here: callers import the one file that they need, so that a command loads only its own format.
export {};
