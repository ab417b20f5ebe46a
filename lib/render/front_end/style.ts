/** How a front end prints its answers. */
export interface Style {
  /** `addr2line` is GNU's own format; `GNU` is llvm-symbolizer's imitation of it, which differs in misses. */
  format: "addr2line" | "LLVM" | "GNU" | "JSON";
  functions: "none" | "short" | "linkage";
  paths: "whole" | "relative" | "base";
  showsAddresses: boolean;
  showsInlines: boolean;
  isDemangled: boolean;
  isPretty: boolean;
  isVerbose: boolean;
  sourceLines: number;
}

export const PLAIN_STYLE: Readonly<Style> = {
  format: "addr2line",
  functions: "none",
  paths: "whole",
  showsAddresses: false,
  showsInlines: false,
  isDemangled: false,
  isPretty: false,
  isVerbose: false,
  sourceLines: 0,
};
