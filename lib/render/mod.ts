export { toJson } from "./json.ts";
export { cfgToDot, cfgToSvg } from "./bpf_cfg.ts";
export { type FlameGraphOptions, toFlameGraph } from "./flame_graph.ts";
export { type FoldedOptions, toFolded } from "./folded.ts";
export { toPprof } from "./pprof.ts";
