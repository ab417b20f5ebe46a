import type { BpfCode } from "../../../bpf/code/code.ts";
import { contentsOf, notesOf } from "../../../bpf/internals.ts";
import { SLOT_BYTES } from "../../../bpf/isa/slots.ts";
import type { BpfObject } from "../../../bpf/object.ts";
import { itemAtOrBefore } from "../../../bpf/read/ranges.ts";
import type { Dso } from "../../../dso/dso.ts";
import { openDso } from "../../../dso/open_dso.ts";
import { elfSource } from "../../../elf/internals.ts";

/** A place in a BPF program's source. */
export interface BpfSourcePlace {
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** Empty if the object does not hold that line's text. */
  readonly text: string;
}

/** A call that the compiler inlined. */
export interface BpfCallSite extends BpfSourcePlace {
  readonly caller: string | null;
  readonly callee: string | null;
}

/** Code that the compiler made up has line 0, and belongs to the last real line before it. */
export function sourcePlace(code: BpfCode, index: number): BpfSourcePlace | null {
  let found = code.lineAt(index);
  while (found?.line === 0) found = found.instruction > 0 ? code.lineAt(found.instruction - 1) : null;
  return found && { file: found.file, line: found.line, column: found.column, text: found.text };
}

const dsos = new WeakMap<BpfObject, Dso>();

/** The inlined calls that lead to an instruction, innermost first. BTF has none, so this needs the object's DWARF. */
export function callSites(object: BpfObject, code: BpfCode, index: number): BpfCallSite[] {
  if (!object.elf.section(".debug_info")) return [];
  const contents = contentsOf(object);
  const { functions, lines } = notesOf(code);
  const { name, instruction } = itemAtOrBefore(functions, (each) => each.instruction, index)!;
  const { section, offset } = contents.functionNamed(name)!;
  const frames = contents.file.tolerate(() => {
    const source = elfSource(object.elf);
    if (!dsos.has(object)) dsos.set(object, openDso(source.read(0, source.size)));
    const dso = dsos.get(object)!;
    return dso.symbolize(dso.addressInSection(section, offset + (index - instruction) * SLOT_BYTES)).frames;
  }) ?? [];
  const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);
  return frames.slice(1).flatMap(({ function: caller, file, line, column }, position) => {
    if (!file || !line) return [];
    const known = lines.find((each) => each.line === line && baseName(each.file) === baseName(file));
    const place = { file: known?.file ?? file, line, column: column ?? 0, text: known?.text ?? "" };
    return [{ ...place, caller, callee: frames[position].function }];
  });
}
