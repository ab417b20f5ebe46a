import type { BtfType } from "../../btf/type.ts";
import type { Section } from "../../elf/sections.ts";
import type { ObjectFile } from "./object_file.ts";
import { pointersOf } from "./pointers.ts";
import { itemsBetween } from "./ranges.ts";

/** A kernel struct of callbacks that the object fills in with programs. */
export interface BpfStructOps {
  readonly name: string;
  /** `.struct_ops`, or `.struct_ops.link` for one that is registered through a link. */
  readonly section: string;
  /** Bytes from the start of that section. */
  readonly offset: number;
  /** The struct, such as `struct tcp_congestion_ops`. Null without BTF. */
  readonly type: BtfType | null;
  /** Its initial bytes. */
  readonly data: Uint8Array;
  /** Each callback that is set: its member, the member's offset in the struct, and the program. */
  readonly callbacks: readonly {
    readonly member: string | null;
    readonly offset: number;
    readonly program: string;
  }[];
}

export function readStructOps(file: ObjectFile): BpfStructOps[] {
  return [".struct_ops", ".struct_ops.link", "?.struct_ops", "?.struct_ops.link"].flatMap((name) => {
    const section = file.elf.section(name);
    return (section && file.tolerate(() => readSection(file, section))) ?? [];
  });
}

function readSection(file: ObjectFile, section: Section): BpfStructOps[] {
  const bytes = file.elf.sectionData(section);
  const pointers = pointersOf(file, section, bytes);
  return file.symbolsIn(section).map((symbol) => {
    const start = file.offsetOf(symbol);
    const type = file.variableType(symbol);
    const data = bytes.subarray(start, start + symbol.size);
    file.spend(data.length + (type?.members().length ?? 0), section);
    const members = new Map(type?.members().map(({ offset, name }) => [offset, name]));
    const callbacks = itemsBetween(pointers, (pointer) => pointer.offset, start, start + data.length).map(
      (pointer) => {
        const offset = pointer.offset - start;
        return { member: members.get(offset) ?? null, offset, program: pointer.name };
      },
    );
    return { name: symbol.name, section: section.name, offset: start, type, data, callbacks };
  });
}
