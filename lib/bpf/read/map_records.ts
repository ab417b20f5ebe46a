import type { BtfType } from "../../btf/type.ts";
import { MAP_TYPES } from "../abi/kernel_names.ts";

/** What the kernel needs in order to create a map. */
export interface BpfMapDefinition {
  /** As bpftool spells it, such as `hash` or `ringbuf`; the number, for a type that objscope does not know. */
  readonly type: string;
  /** enum bpf_map_type. */
  readonly typeId: number;
  readonly keySize: number;
  readonly valueSize: number;
  /** 0 where the loader chooses, as for a perf event array. A ring buffer's bytes; an arena's pages. */
  readonly maxEntries: number;
  readonly flags: number;
  readonly numaNode: number;
  /** map_extra: a Bloom filter's number of hashes, or an arena's address. */
  readonly extra: bigint;
  readonly keyType: BtfType | null;
  readonly valueType: BtfType | null;
}

/** An initial entry of a program array or a map of maps. */
export interface BpfMapEntry {
  readonly key: number;
  /** The program or the map. */
  readonly name: string;
}

/** A map that an object defines. */
export interface BpfMap extends BpfMapDefinition {
  readonly name: string;
  readonly section: string;
  /** Bytes from the start of that section. */
  readonly offset: number;
  /** `btf` in .maps, `legacy` for struct bpf_map_def, `iproute2` for struct bpf_elf_map. */
  readonly layout: "btf" | "legacy" | "iproute2";
  /** `by-name` is libbpf's; `object`, `global` and `custom` are the namespaces of iproute2. */
  readonly pinning: "by-name" | "object" | "global" | "custom" | null;
  /** For a map of maps, the definition of its inner maps. */
  readonly inner: BpfMapDefinition | null;
  readonly entries: readonly BpfMapEntry[];
}

export const EMPTY_DEFINITION: BpfMapDefinition = {
  ...mapType(0),
  keySize: 0,
  valueSize: 0,
  maxEntries: 0,
  flags: 0,
  numaNode: 0,
  extra: 0n,
  keyType: null,
  valueType: null,
};

export function mapType(typeId: number): { type: string; typeId: number } {
  return { type: MAP_TYPES[typeId] ?? String(typeId), typeId };
}

export function holdsMaps({ type }: BpfMapDefinition): boolean {
  return type === "array_of_maps" || type === "hash_of_maps";
}
