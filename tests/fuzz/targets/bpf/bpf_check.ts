import { checkBpf } from "../../../../lib/open/bpf/check.ts";
import { formatBpfCheck } from "../../../../lib/render/bpf/check.ts";
import { fixture } from "../../../support/run.ts";
import { elfRegions } from "../../mutate.ts";

const read = (name) => Deno.readFileSync(fixture(`btf/${name}`));

/** Either the object or the kernel is changed. */
export function seeds() {
  const kernel = read("old.btf");
  const objects = ["core.bpf.o", "core-big.bpf.o", "guards.bpf.o", "features.bpf.o", "../bpf/releases.bpf.o"]
    .map(read);
  return [
    ...objects.map((bytes) => ({ bytes, kernel, regions: elfRegions(bytes, /^\.BTF|raw_tp|\.text/) })),
    ...[objects[0], objects[3]].map((object) => ({ bytes: kernel, object })),
  ];
}

export function walk(bytes, { object = bytes, kernel = bytes }) {
  formatBpfCheck(checkBpf(object, [kernel]), true);
}
