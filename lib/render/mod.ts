export { toJson } from "./json.ts";
export { show, type ShowOptions } from "./show.ts";
export { cfgToDot, cfgToSvg } from "./bpf_cfg.ts";
