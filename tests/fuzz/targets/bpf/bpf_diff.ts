import { diffBpf } from "../../../../lib/open/bpf/diff.ts";
import { formatBpfDiff } from "../../../../lib/render/bpf/diff.ts";
import { fixture } from "../../../support/run.ts";
import { elfRegions } from "../../mutate.ts";

/** Each object is compared with a changed copy of itself. */
export function seeds() {
  return ["review", "kinds", "releases"].map((name) => Deno.readFileSync(fixture(`bpf/${name}.bpf.o`)))
    .map((bytes) => ({ bytes, original: bytes, regions: elfRegions(bytes, /^\.BTF|xdp|tc|\.text/) }));
}

export function walk(bytes, { original }) {
  formatBpfDiff(diffBpf(original, bytes), true);
}
