import { LIMITS } from "../../bytes/limits.ts";
import { AT, SLOTS, TAG } from "./constants.ts";
import type { DwarfFile } from "./file.ts";
import { FORM, formOf } from "./forms.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import { Scanner } from "./scanner.ts";

/**
 * One table of .debug_abbrev, compiled so that a reader can skip a whole entry (DIE) in one step, and can skip
 * the attributes that address lookups do not need.
 *
 * `words` starts with four for each abbreviation:
 * 0. four times the tag, plus 2 if it has an address, plus 1 if it has children;
 * 1. the bytes of all its attributes, or -1 if that varies;
 * 2. where a four-byte DW_AT_sibling is among those bytes, or -1;
 * 3. where its steps are, from `stepsAt`.
 *
 * A step reads one attribute, and is `bytes to skip first << 16 | size + 1 << 11 | slot << 6 | form`. The last has form 0, and an implicit
 * constant follows its step.
 */
export class Abbreviations {
  constructor(
    readonly words: Int32Array,
    readonly stepsAt: number,
    /** Codes 1 to `inOrder` are consecutive, as compilers write them. Any further codes are in `others`. */
    readonly inOrder: number,
    readonly others: Map<number, number> | undefined,
  ) {}

  /** Where the code's four words start, or -1. */
  find(code: number): number {
    return code <= this.inOrder ? (code - 1) * 4 : this.others?.get(code) ?? -1;
  }
}

// Const enums compile to plain numbers, which the hot loops need.
const enum Code {
  Sibling = 0x01,
  Ref4 = 0x13,
  ImplicitConst = 0x21,
  LastStandardForm = 0x2c,
}

/** Only entries with these tags are ever read. */
const IS_READ = new Uint8Array(0x80);
for (
  const tag of [TAG.subprogram, TAG.inlinedSubroutine, TAG.compileUnit, TAG.partialUnit, TAG.skeletonUnit]
) {
  IS_READ[tag] = 1;
}

/** The two halves of `Abbreviations.words` while a table is being compiled. */
export class AbbreviationScratch {
  readonly records: IntList = new IntList();
  readonly steps: IntList = new IntList();
}

export function abbreviationsAt(file: DwarfFile, offset: number, sizes: Int8Array): Abbreviations {
  const key = offset * 32 + (sizes[FORM.addr] >> 2) + (sizes[FORM.strp] & 4) + (sizes[FORM.refAddr] >> 2) * 8;
  let table = file.abbreviations.get(key);
  if (!table) file.abbreviations.set(key, table = readTable(file, offset, sizes));
  return table;
}

function readTable(file: DwarfFile, offset: number, sizes: Int8Array): Abbreviations {
  const section = file.section("abbrev");
  section.need(offset, 1, "table of abbreviations");
  file.context.spend(0, section, offset);
  for (let length = 8192;; length *= 8) {
    const scanner = new Scanner(
      section.borrow(offset, Math.min(length, section.size - offset)),
      file.isLittle,
    );
    const table = compileTable(scanner, sizes, file.context.scratch.abbreviations) ??
      section.fail(offset, `an abbreviation has more than ${LIMITS.dwarfAttributes} attributes`, "limit");
    file.context.spend(scanner.at, section, offset);
    // The last table of a section may lack its closing zero.
    if (scanner.at <= scanner.bytes.length || offset + length >= section.size) return table;
  }
}

function compileTable(
  scanner: Scanner,
  sizes: Int8Array,
  scratch: AbbreviationScratch,
): Abbreviations | undefined {
  const { records, steps } = scratch;
  let inOrder = 0;
  let others: Map<number, number> | undefined;
  records.length = steps.length = 0;
  for (
    let code = scanner.uleb();
    code !== 0 && records.length < 4 * LIMITS.dwarfAbbreviations;
    code = scanner.uleb()
  ) {
    if (!others && code === inOrder + 1) inOrder++;
    else (others ??= new Map()).set(code, records.length);
    const record = records.extend(4);
    steps.length = steps.extend(2 * LIMITS.dwarfAttributes + 4);
    if (!compileOne(scanner, sizes, record, scratch)) return undefined;
  }
  const words = new Int32Array(records.length + steps.length);
  words.set(records.data.subarray(0, records.length));
  words.set(steps.data.subarray(0, steps.length), records.length);
  return new Abbreviations(words, records.length, inOrder, others);
}

function compileOne(
  scanner: Scanner,
  sizes: Int8Array,
  record: number,
  { records, steps }: AbbreviationScratch,
): boolean {
  const tag = scanner.uleb() & 0xffff;
  const { bytes } = scanner;
  const slots = SLOTS;
  const program = steps.data;
  const isRead = tag < 0x80 && IS_READ[tag] === 1;
  let at = scanner.at;
  let kind = tag << 2 | (at < bytes.length ? bytes[at++] & 1 : 0);
  let step = steps.length;
  let total = 0;
  let passed = 0;
  let sibling = -1;
  for (let count = LIMITS.dwarfAttributes;; count--) {
    if (count < 0) return false;
    let attribute = at + 1 < bytes.length ? bytes[at] : 0;
    let form = at + 1 < bytes.length ? bytes[at + 1] : 0;
    at += 2;
    if (attribute >= 0x80 || form > Code.LastStandardForm) {
      scanner.at = at - 2;
      attribute = scanner.uleb();
      form = formOf(scanner.uleb());
      at = scanner.at;
    }
    if ((attribute | form) === 0) break;
    const size = sizes[form];
    const slot = (isRead || attribute === Code.Sibling) && attribute < slots.length ? slots[attribute] : 0;
    if (attribute === Code.Sibling && form === Code.Ref4) sibling = total;
    total = (total | size) < 0 ? -1 : total + size;
    if (slot === 0 && size >= 0) passed += size;
    else {
      if (slot === AT.lowPc || slot === AT.ranges) kind |= 2;
      program[step++] = passed << 16 | (size + 1) << 11 | slot << 6 | (form || FORM.unknown);
      passed = 0;
    }
    if (form === Code.ImplicitConst) {
      scanner.at = at;
      const constant = scanner.sleb();
      at = scanner.at;
      if (slot !== 0) program[step++] = constant;
    }
  }
  program[step++] = passed << 16;
  const words = records.data;
  words[record] = kind;
  words[record + 1] = total;
  words[record + 2] = sibling;
  words[record + 3] = steps.length;
  steps.length = step;
  scanner.at = at;
  return true;
}
