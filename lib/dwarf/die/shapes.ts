import { LIMITS } from "../../bytes/limits.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import { FORM, formOf } from "../read/forms.ts";
import { Scanner } from "../read/scanner.ts";
import type { Unit } from "../read/unit.ts";
import { DW_AT, DW_FORM } from "./codes.ts";

/** The words of one abbreviation in `Shapes.words`. */
export const enum Shape {
  Tag,
  HasChildren,
  /** The bytes of all the attributes, or -1 if that varies. */
  Size,
  /** Where a four-byte DW_AT_sibling is among those bytes, or -1. */
  SiblingAt,
  /** Each attribute follows as `code << 8 | form`, up to a 0. An implicit constant's index follows its word. */
  Attributes,
}

/** One table of .debug_abbrev with every attribute kept: the shapes that a unit's entries can have. */
export class Shapes {
  constructor(
    readonly words: Int32Array,
    /** Where each abbreviation starts in `words`, by its code. */
    readonly starts: readonly (number | undefined)[],
    readonly constants: readonly (number | bigint)[],
  ) {}
}

/** Reads the abbreviations of a unit. `scratch` is a list that may be overwritten. */
export function readShapes({ file, header, formSizes }: Unit, scratch: IntList): Shapes {
  const section = file.section("abbrev");
  const offset = header.abbreviationOffset;
  for (let length = 16384;; length *= 8) {
    const bytes = section.borrow(offset, Math.min(length, section.size - offset));
    const scanner = new Scanner(bytes, file.isLittle);
    const shapes = parse(scanner, formSizes, scratch) ??
      section.fail(offset, `an abbreviation has more than ${LIMITS.dwarfAttributes} attributes`, "limit");
    file.context.spend(scanner.at, section, offset);
    if (scanner.at <= bytes.length || offset + length >= section.size) return shapes;
  }
}

function parse(scanner: Scanner, sizes: Int8Array, list: IntList): Shapes | undefined {
  const starts: (number | undefined)[] = [undefined];
  const constants: (number | bigint)[] = [];
  let next = 0;
  for (let code = scanner.uleb(); code !== 0; code = scanner.uleb()) {
    const words = list.reserve(next + Shape.Attributes + 2 * LIMITS.dwarfAttributes + 4);
    const start = next;
    if (code <= LIMITS.dwarfAbbreviations) starts[code] = start;
    words[start + Shape.Tag] = scanner.uleb() & 0xffff;
    words[start + Shape.HasChildren] = scanner.u8() & 1;
    let size = 0;
    let siblingAt = -1;
    next += Shape.Attributes;
    for (let count = 0;; count++) {
      const attribute = scanner.uleb() & 0xffff;
      const form = formOf(scanner.uleb());
      if ((attribute | form) === 0) break;
      if (count === LIMITS.dwarfAttributes) return undefined;
      if (attribute === DW_AT.sibling && form === DW_FORM.ref4) siblingAt = size;
      size = (size | sizes[form]) < 0 ? -1 : size + sizes[form];
      words[next++] = attribute << 8 | (form || FORM.unknown);
      if (form === FORM.implicitConst) words[next++] = constants.push(signedConstant(scanner)) - 1;
    }
    words[next++] = 0;
    words[start + Shape.Size] = size;
    words[start + Shape.SiblingAt] = siblingAt;
  }
  return new Shapes(list.data.slice(0, next), starts, constants);
}

function signedConstant(scanner: Scanner): number | bigint {
  const start = scanner.at;
  const value = scanner.sleb();
  return scanner.at - start <= 4 ? value : exactLeb(scanner.bytes.subarray(start, scanner.at), true);
}

/** The value of the bytes of one LEB128 number, in however many bits it takes. */
export function exactLeb(groups: Uint8Array, isSigned: boolean): bigint {
  const value = groups.reduceRight((sum, byte) => sum << 7n | BigInt(byte & 0x7f), 0n);
  return isSigned ? BigInt.asIntN(groups.length * 7, value) : value;
}
