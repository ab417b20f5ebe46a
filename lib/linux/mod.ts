// Everything that needs the running Linux kernel, through FFI that loads on first use. `sys/` wraps the
// system calls. `threads/` stops a process just long enough to copy its stacks.
// `record/` samples a process into a perf.data file. `bpf/` loads a `BpfObject`: its `maps/`,
// its programs (`load/`), and their hooks and events (`trace/`). `bpf/printk/` captures what they print, and
// `bpf/inspect/` reads what any loader has loaded.
export { record, type RecordResult } from "./record/record.ts";
export type { RecordOptions } from "./record/options.ts";
