import { openBpf } from "../../../../lib/open/bpf/object.ts";
import { cfgToDot, formatCfgText } from "../../../../lib/render/bpf/cfg.ts";
import { formatBpfNeeds } from "../../../../lib/render/bpf/needs.ts";
import { formatBpfObject } from "../../../../lib/render/bpf/object.ts";
import { toJson } from "../../../../lib/render/json.ts";
import { fixture } from "../../../support/run.ts";
import { elfRegions } from "../../mutate.ts";

const NAMES = [
  "trace.bpf.o",
  "kinds.bpf.o",
  "kinds-big.bpf.o",
  "legacy.bpf.o",
  "legacy-gcc.bpf.o",
  "v4.bpf.o",
  "by_hand.o",
];

export function seeds() {
  return NAMES.flatMap((name) => {
    const bytes = Deno.readFileSync(fixture(`bpf/${name}`));
    return [elfRegions(bytes), elfRegions(bytes, /^\.(BTF|symtab|rel)/)].map((regions) => ({
      bytes,
      regions,
    }));
  });
}

export function walk(bytes) {
  const object = openBpf(bytes);
  for (const program of object.programs()) {
    const code = program.isSubprogram ? program : program.linked();
    code.disassemble({ source: true, opcodes: true });
    toJson([code.instructions(), code.functions(), code.coreRelocations()]);
    const cfg = code.cfg();
    formatCfgText(cfg);
    cfgToDot(cfg);
  }
  formatBpfNeeds(object.needs());
  formatBpfObject(object);
  toJson(object);
}
