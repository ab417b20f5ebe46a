import { MAP_TYPES } from "../../../bpf/abi/kernel_names.ts";
import { type BpfMapDefinition, EMPTY_DEFINITION, mapType } from "../../../bpf/read/map_records.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { Descriptor, ERRNO, pageSize } from "../../sys/libc.ts";
import { cpuList } from "../../sys/proc.ts";
import { bpf } from "../../sys/bpf_call.ts";
import { refusal } from "../refusal.ts";

export const MAP_FLAG = { READ_ONLY_TO_PROGRAMS: 1 << 7, MAPPABLE: 1 << 10 } as const;

/** A map of a type and sizes of our own choice. */
export function plainDefinition(type: string, fields: Partial<BpfMapDefinition>): BpfMapDefinition {
  return { ...EMPTY_DEFINITION, ...mapType(MAP_TYPES.indexOf(type)), keySize: 4, maxEntries: 1, ...fields };
}

/** Fills in what a definition leaves to the loader. */
export function completed<T extends BpfMapDefinition>(definition: T): T {
  const { type, maxEntries } = definition;
  // On both kinds of buffer, a `value` only names the type of the events.
  if (type === "perf_event_array") {
    return { ...definition, keySize: 4, valueSize: 4, maxEntries: maxEntries || cpuList("possible").length };
  }
  if (type !== "ringbuf" && type !== "user_ringbuf") return definition;
  const size = maxEntries && Math.max(pageSize(), 2 ** Math.ceil(Math.log2(maxEntries)));
  return { ...definition, keySize: 0, valueSize: 0, maxEntries: size };
}

/** Many kinds of map take no types, so one that is refused with them is made without. Returns errno negated on failure. */
export function tryCreateMap(
  name: string,
  definition: BpfMapDefinition,
  btf?: Descriptor,
  inner?: Descriptor,
): number {
  const { typeId, keySize, valueSize, maxEntries, flags, numaNode, extra, keyType, valueType } = definition;
  const fields = {
    name,
    type: typeId,
    keySize,
    valueSize,
    maxEntries,
    flags,
    numaNode,
    extra,
    inner: inner?.fd,
  };
  const typed = btf && valueType &&
    bpf("createMap", { ...fields, btf: btf.fd, keyType: keyType?.id, valueType: valueType.id }).result;
  return typeof typed === "number" && typed >= 0 ? typed : bpf("createMap", fields).result;
}

export function createMap(
  name: string,
  definition: BpfMapDefinition,
  btf?: Descriptor,
  inner?: Descriptor,
): Descriptor {
  const result = tryCreateMap(name, definition, btf, inner);
  if (result >= 0) return new Descriptor(result);
  const { type, keySize, valueSize, maxEntries, flags } = definition;
  if (result !== -ERRNO.EINVAL) throw refusal(-result, `the kernel refuses to create ${type} map ${name}`);
  const cause = maxEntries === 0 && !type.endsWith("_storage")
    ? `it has no max_entries (give one with --max-entries ${name}=N)`
    : (keySize === 0 || valueSize === 0) && /^(lru_)?(percpu_)?(hash|array)$/.test(type)
    ? `it lacks a size (give one with --${keySize === 0 ? "key" : "value"}-size ${name}=N)`
    : type.endsWith("_of_maps") && !inner
    ? "it does not say what its inner maps are like"
    : `this kernel has no ${type} maps with ${keySize}-byte keys, ${valueSize}-byte values and flags ${flags}`;
  throw new ObjscopeError("unsupported", `cannot create map ${name}: ${cause}`);
}
