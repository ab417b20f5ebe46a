import { checkInterrupt } from "../../bytes/interrupt.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { viewOf } from "../../bytes/source.ts";
import { FORM, formOf, readVariable } from "./forms.ts";
import { Scanner } from "./scanner.ts";
import type { Unit } from "./unit.ts";

/** An entry with all of its attributes. */
export interface Entry {
  readonly tag: number;
  /** By DW_AT_* code. A reference counts from the unit's start, and a string is left for `Unit.string`. */
  readonly attributes: ReadonlyMap<number, { readonly form: number; readonly value: number }>;
  readonly children: Entry[];
}

interface Abbreviation {
  readonly tag: number;
  readonly hasChildren: boolean;
  readonly attributes: readonly { readonly code: number; readonly form: number; readonly constant: number }[];
}

/**
 * Every entry of a unit, by its offset from the unit's start. This is for small units: `EntryReader` is many
 * times faster, as it keeps only what finding code needs.
 */
export function readEntries(unit: Unit): Map<number, Entry> {
  const { info, header, file } = unit;
  const abbreviations = readAbbreviations(unit);
  const scanner = new Scanner(info.keep(header.offset, header.size), file.isLittle);
  const entries = new Map<number, Entry>();
  const parents: Entry[] = [];
  for (scanner.at = header.rootAt; scanner.at < header.size;) {
    checkInterrupt();
    const at = scanner.at;
    const code = scanner.uleb();
    if (code === 0) {
      parents.pop();
      continue;
    }
    const abbreviation = abbreviations.get(code) ??
      info.fail(header.offset + at, `unknown abbreviation ${code}`);
    file.context.spend(abbreviation.attributes.length, info, header.offset + at);
    const attributes = new Map(abbreviation.attributes.map(({ code, form, constant }) => {
      const value = form === FORM.implicitConst ? constant : readValue(scanner, form, unit.formSizes[form]);
      if (Number.isNaN(value)) {
        info.fail(header.offset + at, "an attribute is truncated or has an unknown form");
      }
      return [code, { form, value }];
    }));
    const entry = { tag: abbreviation.tag, attributes, children: [] };
    entries.set(at, entry);
    parents.at(-1)?.children.push(entry);
    if (abbreviation.hasChildren) {
      checkLimit("depth", parents.push(entry), "the nesting of entries", { path: info.path });
    }
  }
  return entries;
}

export function readValue(scanner: Scanner, form: number, size: number): number {
  if (size < 0) return readVariable(scanner, form);
  if (scanner.at + size > scanner.bytes.length) return NaN;
  if (size === 0) return 1;
  if (size < 8) return scanner.unsigned(size);
  // Signed, since clang writes a negative bit offset in eight bytes.
  const value = viewOf(scanner.bytes).getBigInt64(scanner.at, scanner.isLittle);
  scanner.at += size;
  return Number(value);
}

export function readAbbreviations({ file, header: { abbreviationOffset } }: Unit): Map<number, Abbreviation> {
  const section = file.section("abbrev");
  const scanner = new Scanner(section.keep(0, section.size), file.isLittle);
  const table = new Map<number, Abbreviation>();
  scanner.at = abbreviationOffset;
  for (let number = scanner.uleb(); number !== 0; number = scanner.uleb()) {
    const [tag, hasChildren] = [scanner.uleb(), scanner.u8() !== 0];
    const attributes = [];
    for (let code = scanner.uleb(), form = scanner.uleb(); code || form;) {
      attributes.push({
        code,
        form: formOf(form),
        constant: form === FORM.implicitConst ? scanner.sleb() : 0,
      });
      [code, form] = [scanner.uleb(), scanner.uleb()];
    }
    table.set(number, { tag, hasChildren, attributes });
  }
  file.context.spend(scanner.at - abbreviationOffset, section, abbreviationOffset);
  return table;
}
