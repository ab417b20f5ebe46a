import { type BpfMapDefinition, holdsMaps } from "../read/map_records.ts";
import { fails, type Fault, mayFail } from "./fault.ts";

const NO_PREALLOC = 1;
const MOST_PER_CPU_BYTES = 32 << 10;

/** The loader or the kernel gives these their max_entries. */
const SIZED_FOR_US = /^(perf_event_array|.*_storage|struct_ops)$/;

/** The types of map that allow only one size of key or of value. */
const FIXED_SIZES: readonly (readonly [types: RegExp, part: "key" | "value", bytes: number])[] = [
  [
    /array$|^(array_of_maps|devmap|cpumap|xskmap|sockmap|stack_trace|(sk|inode|task|cgrp)_storage)$/,
    "key",
    4,
  ],
  [/^(queue|stack|bloom_filter|arena|(user_)?ringbuf)$/, "key", 0],
  [/^(prog_array|perf_event_array|cgroup_array|xskmap)$/, "value", 4],
  [/^(arena|(user_)?ringbuf)$/, "value", 0],
];

/** Why the kernel would not create a map. What an application commonly sets before loading is only `unknown`. */
export function mapRuleFault(name: string, map: BpfMapDefinition, hasInner: boolean): Fault | undefined {
  const { type, maxEntries, flags, keySize, valueSize } = map;
  const sizes = { key: keySize, value: valueSize };
  const subject = `${type} map ${name}`;
  for (const [types, part, bytes] of FIXED_SIZES) {
    if (!types.test(type) || sizes[part] === bytes) continue;
    const cause = `${subject} has ${part}s of ${sizes[part]} bytes, where the kernel takes ${bytes}`;
    // Other loaders, and ours, take a buffer's `value` for the type of its events.
    if (/ringbuf|perf_event_array/.test(type)) {
      return mayFail("map", `${cause}; libbpf does not correct that`);
    }
    return (sizes[part] === 0 ? mayFail : fails)("map", cause);
  }
  if (/^(lpm_trie|(sk|inode|task|cgrp)_storage)$/.test(type) && !(flags & NO_PREALLOC)) {
    return fails("map", `${subject} must have the flag BPF_F_NO_PREALLOC`);
  }
  if (/^(lru_|(percpu_)?array$)/.test(type) && flags & NO_PREALLOC) {
    return fails("map", `${subject} cannot have the flag BPF_F_NO_PREALLOC`);
  }
  if (type.includes("percpu") && valueSize > MOST_PER_CPU_BYTES) {
    return fails(
      "map",
      `${subject} has values of ${valueSize} bytes, and the limit is ${MOST_PER_CPU_BYTES}`,
    );
  }
  const unset = [
    maxEntries === 0 && !SIZED_FOR_US.test(type) && "max_entries",
    keySize === 0 && /hash|lpm_trie/.test(type) && "key size",
    valueSize === 0 && /^(lru_)?(percpu_)?(hash|array)$/.test(type) && "value size",
    holdsMaps(map) && !hasInner && "definition of its inner maps",
  ].find(Boolean);
  return unset ? mayFail("map", `${subject} has no ${unset}, so the application must set it`) : undefined;
}
