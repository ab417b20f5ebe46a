import { cString } from "../../../bytes/text.ts";
import { Slots } from "../../../bpf/isa/slots.ts";
import { Descriptor } from "../../sys/libc.ts";
import { bpf, bytesOfWords, withLog } from "../../sys/bpf_call.ts";
import { createMap, plainDefinition } from "./create_map.ts";

const SOCKET_FILTER = 1;
const FAR_OFFSET = 1 << 30;

/**
 * Whether an instruction may address any byte of a map's value, as it may from Linux 7.0. libbpf then puts an arena's
 * variables in its last pages, and before that in its first.
 */
export function reachesWholeArena(): boolean {
  using map = createMap("probe", plainDefinition("array", { valueSize: 1 }));
  // r1 = map_value(map) + FAR_OFFSET; exit
  const code = bytesOfWords([0x2118, map.fd, 0, FAR_OFFSET, 0x95, 0]);
  const fields = {
    type: SOCKET_FILTER,
    code,
    count: new Slots(code, "little").count,
    license: cString("GPL"),
  };
  // Every kernel refuses this program, but only the older ones do so before they look at the map.
  const { result, log } = withLog((log) =>
    bpf("loadProgram", { ...fields, log, logSize: log.length, logLevel: 1 }).result
  );
  using _program = result >= 0 ? new Descriptor(result) : undefined;
  return !log.includes("direct value offset of");
}
