// Reads a profiler's file as one stream of events. `readRecording()` picks the reader by the file's content:
// `perf/` reads and writes perf.data, `hwpmc/` reads FreeBSD's logs, and `imported/` reads folded stacks and
// pprof. `stream/` defines the events and puts them in time order. `wall/` derives the event `wall` from the
// records of threads leaving and getting a CPU. `jitdump.ts` reads the file in which a JIT describes its
// code. Addresses are not resolved here; `lib/profile` gives them names.
export { readRecording } from "./recording.ts";
