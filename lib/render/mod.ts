// Records to text, JSON, HTML, SVG and pprof. A renderer takes the library's plain records and returns text
// or bytes; it opens no file and makes no lookup. The subfolders follow the subject, and `show/` prints any
// value at the prompt.
export { toJson } from "./json.ts";
export { cfgToDot, cfgToSvg } from "./bpf/cfg.ts";
export type { ExportOptions } from "./profile/export/export.ts";
export { toFirefox } from "./profile/export/firefox.ts";
export { toSpeedscope } from "./profile/export/speedscope.ts";
export { toFlameSvg } from "./profile/export/svg.ts";
export { type FlameGraphOptions, toFlameGraph } from "./profile/flame_graph.ts";
export { type FoldedOptions, toFolded } from "./profile/folded.ts";
export { type PprofOptions, toPprof } from "./profile/pprof.ts";
export { calculate, summaryOf } from "./show/summary.ts";
