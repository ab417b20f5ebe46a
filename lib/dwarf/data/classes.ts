// What DWARF says about a C++ class beyond its layout.
import { checkDepth, innermostType, isComposite, isReference } from "../../ctype/parts.ts";
import type { Type } from "../../ctype/type.ts";
import { DW_AT, DW_TAG } from "../die/codes.ts";
import { DwarfType } from "./dwarf_type.ts";

const DW_CC_pass_by_reference = 4;
const DW_DEFAULTED_in_class = 1;

const passing = new WeakMap<Type, boolean | undefined>();

/**
 * Whether calls pass a value of this type through a hidden pointer, because it is not trivial to copy, move or
 * destroy. Undefined for a class whose definition is missing.
 */
export function isPassedByAddress(type: Type, depth = 0): boolean | undefined {
  if (!isComposite(type) || type.language !== "C++") return type.kind === "fwd" ? undefined : false;
  checkDepth(depth, type);
  if (!passing.has(type)) passing.set(type, readPassing(type, depth));
  return passing.get(type);
}

function readPassing(type: Type, depth: number): boolean | undefined {
  const die = DwarfType.entryOf(type);
  // clang states the answer. With gcc it follows from the special member functions.
  const stated = die?.number(DW_AT.calling_convention);
  if (!die || stated !== undefined) return stated === DW_CC_pass_by_reference;
  const entries = die.children().filter(({ tag }) => tag === DW_TAG.subprogram);
  const methods = type.methods().map((method, index) => ({ ...method, entry: entries[index] }));
  const copiers = methods.filter(({ name, type: prototype }) => {
    if (name !== die.name.replace(/<.*/, "")) return false;
    const [, source, extra] = prototype.parameters().map((each) => each.type.resolved);
    return source && !extra && isReference(source) && source.target!.resolved.name === type.name;
  });
  const isUserProvided = ({ entry }: typeof methods[number]) =>
    !entry.flag(DW_AT.artificial) && !entry.flag(DW_AT.deleted) &&
    entry.number(DW_AT.defaulted) !== DW_DEFAULTED_in_class;
  if (
    [...methods, ...type.bases()].some(({ isVirtual }) => isVirtual) ||
    [...copiers, ...methods.filter(({ name }) => name.startsWith("~"))].some(isUserProvided) ||
    copiers.length > 0 && copiers.every(({ entry }) => entry.flag(DW_AT.deleted))
  ) return true;
  const parts = [...type.bases(), ...type.members()].map((part) =>
    isPassedByAddress(innermostType(part.type), depth + 1)
  );
  return parts.includes(true) || (parts.includes(undefined) ? undefined : false);
}

/** Whether a prototype starts with `this`, which does not always have that name in DWARF. */
export function takesThis(prototype: Type): boolean {
  const die = DwarfType.entryOf(prototype);
  const described = die?.reference(DW_AT.abstract_origin) ?? die;
  const first = described?.children().find(({ tag }) => tag === DW_TAG.formal_parameter);
  return first?.holderOf(DW_AT.artificial) !== undefined;
}
