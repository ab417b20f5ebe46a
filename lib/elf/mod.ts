// The ELF format. `Elf` reads the header when it is opened, and sections, segments, symbols, notes and
// relocations on first use, each as plain records. `nm/` turns a symbol table into the listing that `nm`
// prints.
export type { DynamicEntry } from "./dynamic.ts";
export type { DebugLink, Elf } from "./elf.ts";
export type { ElfHeader } from "./header.ts";
export type { Note, Probe } from "./note_values.ts";
export type { Relocation } from "./relocations.ts";
export type { Section } from "./sections.ts";
export type { Segment } from "./segments.ts";
export type { ElfSymbol } from "./symbols.ts";
export type { VersionDefinition, VersionNeed } from "./versions.ts";
