import type { Section } from "../../elf/sections.ts";
import { readBtfMaps } from "./btf_maps.ts";
import { readLegacyMaps } from "./legacy_maps.ts";
import type { BpfMap } from "./map_records.ts";
import type { ObjectFile } from "./object_file.ts";

export function isMapSection({ name }: Section): boolean {
  return name === ".maps" || name === "maps" || name.startsWith("maps/");
}

/** Legacy maps, then BTF-defined ones, as libbpf orders them. One that cannot be read leaves a warning. */
export function readMaps(file: ObjectFile): BpfMap[] {
  const sections = file.elf.sections().filter((section) => isMapSection(section) && section.size > 0);
  for (const section of sections) {
    for (const { name, binding } of file.symbolsIn(section)) {
      if (binding === "LOCAL") {
        file.warn(section, `map ${name} is declared static, which libbpf and cilium/ebpf refuse`);
      }
    }
  }
  const modern = sections.find(({ name }) => name === ".maps");
  return [
    ...readLegacyMaps(file, sections.filter(({ name }) => name !== ".maps")),
    ...(modern && file.tolerate(() => readBtfMaps(file, modern))) ?? [],
  ];
}
