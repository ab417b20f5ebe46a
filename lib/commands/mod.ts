// The subcommands, one to a file: flags in, calls to the public API, and records out through `render`.
// `routes.ts` lists them, and loads each only when it runs. `profile/` has those for recordings, `bpf/` those
// for BPF, `data/` those for types and values, and `checks/` has `size` and `abi`. `cli/` has what they
// share, such as parsing flags, input and output. `front_end/` imitates addr2line and llvm-symbolizer.
export { ROUTES } from "./routes.ts";
