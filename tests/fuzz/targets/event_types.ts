import { typeFromDwarf } from "../../../lib/linux/bpf/trace/dwarf_type.ts";
import { openBpf } from "../../../lib/open/bpf.ts";
import { fixture } from "../../support/run.ts";
import { elfRegions } from "../mutate.ts";

export function seeds() {
  const bytes = Deno.readFileSync(fixture("live/local_event.bpf.o"));
  return [/^\.debug_(info|abbrev)$/, /debug_/].map((names) => ({ bytes, regions: elfRegions(bytes, names) }));
}

export function walk(bytes) {
  const type = typeFromDwarf(openBpf(bytes), "event_t");
  if (type && type.size <= 4096) type.decode(new Uint8Array(4096));
}
