import { eventTypesOf } from "../../../../lib/linux/bpf/trace/events.ts";
import { kconfigLayout, kconfigValues } from "../../../../lib/linux/bpf/load/kconfig.ts";
import { kernelBtf } from "../../../../lib/linux/bpf/load/object_btf.ts";
import { kindFields } from "../../../../lib/linux/bpf/load/program_kind.ts";
import { Relocator, Unloadable } from "../../../../lib/linux/bpf/load/relocate.ts";
import { verdictOf } from "../../../../lib/linux/bpf/load/verdict.ts";
import { openBpf } from "../../../../lib/open/bpf/object.ts";
import { formatVerdicts } from "../../../../lib/render/bpf/verdicts.ts";
import { fixture } from "../../../support/run.ts";
import { elfRegions } from "../../mutate.ts";

const NAMES = ["live/relocations.bpf.o", "live/rejected.bpf.o", "live/filter.bpf.o", "bpf/kinds.bpf.o"];

export function seeds() {
  return NAMES.flatMap((name) => {
    const bytes = Deno.readFileSync(fixture(name));
    return [elfRegions(bytes), elfRegions(bytes, /^\.(BTF|symtab|rel)/)].map((regions) => ({
      bytes,
      regions,
    }));
  });
}

/** No changed object reaches the real kernel: each stands in for it with its own types. */
function madeUpKernel({ btf }) {
  const findType = (name, kind) => btf?.findTypes(name, kind).map((type) => ({ type, fd: 0 }))[0];
  return { btf, modules: [], findType, addressesOf: () => [1n], syscallPrefix: "", config: new Map() };
}

/** All that the loader does before a system call. */
export function walk(bytes) {
  const object = openBpf(bytes);
  const kernel = madeUpKernel(object);
  const kconfig = kconfigLayout(object);
  eventTypesOf(object, {});
  for (const isForOldKernel of object.btf ? [false, true] : []) kernelBtf(object, object.btf, isForOldKernel);
  const descriptors = (records) =>
    new Map(records.map(({ name }) => [name, { fd: 3, descriptor: { fd: 3 } }]));
  const sections = descriptors([...object.dataSections(), { name: ".kconfig" }]);
  const relocator = new Relocator({ object, kernel, kconfig, sections, maps: descriptors(object.maps()) });
  for (const program of object.entryPoints()) {
    const code = program.linked();
    try {
      relocator.relocate(code);
      kindFields(program, program, kernel);
    } catch (error) {
      if (!(error instanceof Unloadable)) throw error;
      const fault = { reason: error.message, instruction: error.instruction };
      formatVerdicts([verdictOf({ program, code, type: program.type }, "unloadable", "", fault)]);
    }
  }
  const given = new Map([...kconfig.offsets.keys()].map((name) => [name, "1"]));
  kconfigValues(object, kernel, given);
}
