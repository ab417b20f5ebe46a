import type { IntList } from "../../bytes/tables/int_list.ts";
import { DW_AT, DW_TAG } from "../die/codes.ts";
import { Shape } from "../die/shapes.ts";
import type { DieUnit } from "../die/unit.ts";
import { FORM } from "../read/forms.ts";

/** What the scan for names does with an entry. */
export const enum Role {
  Skip,
  /** A function or block, which may hold types and static variables. */
  Enter,
  Namespace,
  /** A type that may hold other types. */
  Class,
  Enum,
  OtherType,
  Variable,
  /** A variable or static member whose value is in the entry itself. */
  Constant,
  Import,
}

/** By tag. */
export const ROLES: Uint8Array = new Uint8Array(0x10000);
for (
  const [role, ...tags] of [
    [Role.Enter, DW_TAG.compile_unit, DW_TAG.partial_unit, DW_TAG.type_unit, DW_TAG.skeleton_unit],
    [Role.Enter, DW_TAG.subprogram, DW_TAG.lexical_block],
    [Role.Namespace, DW_TAG.namespace, DW_TAG.module],
    [Role.Class, DW_TAG.structure_type, DW_TAG.class_type, DW_TAG.union_type],
    [Role.Enum, DW_TAG.enumeration_type],
    [Role.OtherType, DW_TAG.typedef, DW_TAG.base_type],
    [Role.Variable, DW_TAG.variable, DW_TAG.constant],
    [Role.Import, DW_TAG.imported_unit],
  ]
) for (const tag of tags) ROLES[tag] = role;

/**
 * The words that follow a role, for a type whose attributes have a fixed size. Each field is `offset << 3 | bytes`
 * within the attributes, or the complement of a constant.
 */
export const enum Field {
  /** Negative unless the name is a DW_FORM_strp of four bytes. */
  Name = 1,
  Line,
  Size,
}

/** The role of each of a unit's abbreviations, by its place in `Shapes.words`. It is kept in `scratch`. */
export function rolesOf(
  { shapes: { words, constants }, base }: DieUnit,
  isC: boolean,
  scratch: IntList,
): Int32Array {
  const roles = scratch.reserve(words.length);
  for (let shape = 0, next = 0; shape < words.length; shape = next + 1) {
    const tag = words[shape + Shape.Tag];
    const isData = ROLES[tag] === Role.Variable || (tag === DW_TAG.member && !isC);
    let role = isData ? Role.Skip : ROLES[tag];
    let offset = 0;
    roles[shape + Field.Name] = roles[shape + Field.Line] = roles[shape + Field.Size] = ~0;
    for (next = shape + Shape.Attributes; words[next] !== 0; next++) {
      const code = words[next] >> 8;
      const form = words[next] & 0xff;
      if (isData && code === DW_AT.location && (form === FORM.exprloc || form === FORM.block1)) {
        role = Role.Variable;
      } else if (isData && code === DW_AT.const_value) role = Role.Constant;
      else if (tag === DW_TAG.subprogram && code === DW_AT.declaration) role = Role.Skip;
      const size = base.formSizes[form];
      const place = form === FORM.implicitConst
        ? ~(Number(constants[words[++next]]) & 0x7fffffff)
        : offset << 3 | Math.min(size, 4);
      if (code === DW_AT.name && form === FORM.strp && size === 4) roles[shape + Field.Name] = place;
      else if (code === DW_AT.decl_line) roles[shape + Field.Line] = place;
      else if (code === DW_AT.byte_size) roles[shape + Field.Size] = place;
      offset += size;
    }
    if (words[shape + Shape.Size] < 0) roles[shape + Field.Name] = ~0;
    roles[shape] = role;
  }
  return roles;
}
