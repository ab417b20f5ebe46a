import { tableOf } from "../../btf/store.ts";
import type { BtfType } from "../../btf/type.ts";
import { hex } from "../../bytes/address.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { cursorOver } from "../../elf/internals.ts";
import type { Section } from "../../elf/sections.ts";
import { type BpfMap, type BpfMapDefinition, EMPTY_DEFINITION, holdsMaps, mapType } from "./map_records.ts";
import type { ObjectFile } from "./object_file.ts";

/** Type, key size, value size and entries. Flags came later; past them, each loader added its own fields. */
const LEAST_BYTES = 16;
const COMMON_WORDS = 5;
const IPROUTE2_FIELDS = ["id", "pinning", "inner_id", "inner_idx"];
/** Those of the kernel's old samples/bpf loader. */
const SAMPLES_FIELDS = ["inner_map_idx", "numa_node"];
const PINNINGS = [null, "object", "global", "custom"] as const;

interface LegacyMap {
  readonly map: BpfMap;
  /** The fields past the flags. */
  readonly extras: ReadonlyMap<string, number>;
}

/** The maps of `maps` and `maps/NAME` sections, which hold C structs of 32-bit fields. */
export function readLegacyMaps(file: ObjectFile, sections: readonly Section[]): BpfMap[] {
  const all = sections.flatMap((section) => file.tolerate(() => readSection(file, section)) ?? []);
  const byId = new Map(
    all.filter(({ extras }) => extras.get("id")).map((each) => [each.extras.get("id"), each]),
  );
  return all.map(({ map, extras }): BpfMap => {
    if (!holdsMaps(map)) return map;
    const inner = extras.has("inner_id")
      ? byId.get(extras.get("inner_id"))
      : all[extras.get("inner_map_idx") ?? -1];
    // iproute2 puts the inner map into the outer one too, unless its index is -1.
    const key = inner?.extras.get("inner_idx") ?? 0xffffffff;
    const entries = inner && key !== 0xffffffff ? [{ key, name: inner.map.name }] : [];
    return { ...map, inner: inner ? definitionOf(inner.map) : null, entries };
  });
}

function definitionOf(map: BpfMap): BpfMapDefinition {
  const { type, typeId, keySize, valueSize, maxEntries, flags, numaNode, extra, keyType, valueType } = map;
  return { type, typeId, keySize, valueSize, maxEntries, flags, numaNode, extra, keyType, valueType };
}

function readSection(file: ObjectFile, section: Section): LegacyMap[] {
  const bytes = file.elf.sectionData(section);
  file.spend(bytes.length, section);
  const symbols = file.symbolsIn(section).map((symbol) => ({ ...symbol, offset: file.offsetOf(symbol) }));
  if (symbols.length === 0 && section.name.startsWith("maps/")) {
    return [readMap(file, section, section.name.slice("maps/".length), 0, bytes)];
  }
  if (symbols.length === 0 && bytes.length > 0) file.warn(section, "no symbol says where its maps are");
  return symbols.flatMap(({ name, offset, size }, position) => {
    // Before version 8, clang gave symbols no size.
    const end = size > 0 ? offset + size : symbols[position + 1]?.offset ?? bytes.length;
    if (offset >= 0 && end - offset >= LEAST_BYTES && end <= bytes.length) {
      return [readMap(file, section, name, offset, bytes.subarray(offset, end))];
    }
    file.warn(section, `map ${name}: no definition fits in ${end - offset} bytes at offset ${hex(offset)}`);
    return [];
  });
}

function readMap(
  file: ObjectFile,
  section: Section,
  name: string,
  offset: number,
  bytes: Uint8Array,
): LegacyMap {
  const cursor = cursorOver(file.elf, bytes, section.name);
  cursor.need(LEAST_BYTES, `map ${name}`);
  const words = Array.from(
    { length: Math.min(bytes.length >> 2, LIMITS.bpfLegacyMapWords) },
    () => cursor.u32(),
  );
  const [typeId, keySize, valueSize, maxEntries, flags = 0, ...rest] = words;
  const definition = { ...EMPTY_DEFINITION, ...mapType(typeId), keySize, valueSize, maxEntries, flags };
  const declared = file.variableType({ section: section.name, name });
  const names = (declared &&
    file.tolerate(() => declaredFields(declared, rest.length, (count) => file.spend(count, section)))) ??
    guessedFields(definition, rest);
  const extras = new Map(rest.map((value, position) => [names[position], value]));
  rest.forEach((value, position) => {
    if (value === 0 || [...IPROUTE2_FIELDS, ...SAMPLES_FIELDS, "namespace"].includes(names[position])) return;
    const field = names[position] ? `field "${names[position]}"` : "field";
    file.warn(section, `map ${name}: unknown ${field} at byte ${(COMMON_WORDS + position) * 4} is not zero`);
  });
  const pinning = extras.get("pinning") ?? 0;
  // Aya's struct is iproute2's without the inner fields, and its pinning is libbpf's.
  const isIproute2 = extras.has("inner_id") || pinning > 1;
  const map: BpfMap = {
    name,
    ...definition,
    numaNode: extras.get("numa_node") ?? 0,
    ...annotatedTypes(file, name),
    section: section.name,
    offset,
    layout: isIproute2 ? "iproute2" : "legacy",
    pinning: pinning === 1 && !isIproute2 ? "by-name" : PINNINGS[Math.min(pinning, PINNINGS.length - 1)],
    inner: null,
    entries: [],
  };
  return { map, extras };
}

/** The names of the later fields, by BTF. Rust wraps the struct in others, so the innermost name counts. */
function declaredFields(type: BtfType, count: number, spend: (steps: number) => void): string[] | undefined {
  if (type.members().length === 0) return undefined;
  return Array.from({ length: count }, (_, position) => {
    let name = "";
    let offset = (COMMON_WORDS + position) * 4;
    for (let owner = type, depth = 0;; depth++) {
      tableOf(owner.btf).checkDepth(depth, type.id);
      spend(owner.members().length + 1);
      const member = owner.members().find((each) =>
        each.offset <= offset && offset < each.offset + each.size
      );
      if (!member) return name;
      ({ name, type: owner } = member);
      offset -= member.offset;
    }
  });
}

/** Without BTF only the size tells, and at 28 bytes two layouts meet. Only a map of maps has an inner index. */
function guessedFields(definition: BpfMapDefinition, rest: readonly number[]): string[] {
  if (rest.length === IPROUTE2_FIELDS.length) return IPROUTE2_FIELDS;
  if (rest.length === 0 || rest.length > SAMPLES_FIELDS.length) return [];
  if (holdsMaps(definition)) return SAMPLES_FIELDS;
  const NUMA_NODE_FLAG = 1 << 2;
  if (rest.length === 1) return [];
  return definition.flags & NUMA_NODE_FLAG || rest.every((value) => value === 0)
    ? SAMPLES_FIELDS
    : IPROUTE2_FIELDS;
}

/** BPF_ANNOTATE_KV_PAIR gave a legacy map its types, in a struct named after it. */
function annotatedTypes(file: ObjectFile, name: string): Pick<BpfMapDefinition, "keyType" | "valueType"> {
  const [key, value] =
    file.tolerate(() => file.btf?.findTypes(`____btf_map_${name}`, "struct")[0]?.members()) ?? [];
  return { keyType: file.soundType(() => key?.type), valueType: file.soundType(() => value?.type) };
}
