// Profilers' files as one stream of events. `perf/` reads and writes perf.data, `hwpmc/` reads FreeBSD's
// logs, and `imported/` reads folded stacks and pprof. `stream/` defines the events and puts them in time order.
// `wall/` derives the event `wall` from the records of threads leaving and getting a CPU.
// `readRecording()` picks the reader by the file's content. Addresses stay raw here; `profile` gives them names.
export { readRecording } from "./recording.ts";
