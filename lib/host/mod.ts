// The library's access to the outside world: files, `/proc`, the compiler and the terminal. A `Host` is a
// file system in which binaries are looked for: this machine's, one under `--root`, or the inside of a pack.
// It opens files as byte sources, which the format folders read. `output/` writes files atomically and never
// over an input, and `debuginfod/` downloads debug files.
export type { Host } from "./host.ts";
