import type { Command } from "./cli/command.ts";

export type Routes = Readonly<Record<string, () => Promise<{ command: Command }>>>;

/** Each command loads only when it runs, which keeps start-up short. */
export const ROUTES: Routes = {
  "elf": () => import("./elf.ts"),
  "symbols": () => import("./symbols.ts"),
  "symbolize": () => import("./symbolize.ts"),
  "lookup": () => import("./lookup.ts"),
  "disasm": () => import("./disasm.ts"),
  "dso": () => import("./dso.ts"),
  "index": () => import("./index.ts"),
  "maps": () => import("./maps.ts"),
  "type": () => import("./data/type.ts"),
  "print": () => import("./data/print.ts"),
  "stack": () => import("./stack.ts"),
  "decode": () => import("./decode.ts"),
  "addr2line": () => import("./addr2line.ts"),
  "llvm-symbolizer": () => import("./llvm_symbolizer.ts"),
  "demangle": () => import("./demangle.ts"),
  "bpf list": () => import("./bpf/list.ts"),
  "bpf disasm": () => import("./bpf/disasm.ts"),
  "bpf cfg": () => import("./bpf/cfg.ts"),
  "bpf needs": () => import("./bpf/needs.ts"),
  "bpf check": () => import("./bpf/check.ts"),
  "bpf diff": () => import("./bpf/diff.ts"),
  "bpf compile": () => import("./bpf/compile.ts"),
  "bpf verify": () => import("./bpf/verify.ts"),
  "bpf test": () => import("./bpf/test.ts"),
  "bpf trace": () => import("./bpf/trace.ts"),
  "btf": () => import("./data/btf.ts"),
  "record": () => import("./record.ts"),
  "report": () => import("./report.ts"),
  "annotate": () => import("./annotate.ts"),
  "samples": () => import("./samples.ts"),
  "why": () => import("./why.ts"),
  "pack": () => import("./pack.ts"),
};
