import { ownTypesOf } from "../../../../lib/dso/data/data.ts";
import { asBtfType } from "../../../../lib/linux/bpf/trace/event_type.ts";
import { openBpf } from "../../../../lib/open/bpf/object.ts";
import { fixture } from "../../../support/run.ts";
import { elfRegions } from "../../mutate.ts";

export function seeds() {
  const bytes = Deno.readFileSync(fixture("live/local_event.bpf.o"));
  return [/^\.debug_(info|abbrev)$/, /debug_/].map((names) => ({ bytes, regions: elfRegions(bytes, names) }));
}

export function walk(bytes) {
  const type = ownTypesOf(openBpf(bytes).elf).findType("event_t");
  if (type) asBtfType(type);
  if (type && type.size <= 4096) type.decode(new Uint8Array(4096));
}
