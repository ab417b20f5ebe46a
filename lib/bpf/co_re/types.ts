// When an object's type counts as the kernel's. The rules are libbpf's, so that our verdict is the loader's.
import { keyword } from "../../btf/type_parts.ts";
import { tableOf } from "../../btf/store.ts";
import type { BtfType } from "../../btf/type.ts";
import { LIMITS } from "../../bytes/limits.ts";

/** A name without its flavour: the suffix from the last `___` that has another character on each side. */
export function essentialName(name: string): string {
  for (let at = name.lastIndexOf("___"); at > 0; at = name.lastIndexOf("___", at - 1)) {
    if (name[at - 1] !== "_" && (name[at + 3] ?? "_") !== "_") return name.slice(0, at);
  }
  return name;
}

export function sameName(local: { name: string }, target: { name: string }): boolean {
  return essentialName(local.name) === essentialName(target.name);
}

/** The kind, with enums of both widths as one. */
export function familyOf({ kind }: BtfType): BtfType["kind"] {
  return kind === "enum64" ? "enum" : kind;
}

function isAggregate({ kind }: BtfType): boolean {
  return kind === "struct" || kind === "union";
}

/** Whether a member of the first type may be read from a member of the second. Sizes do not matter. */
export function fieldsAreCompatible(localField: BtfType, targetField: BtfType, depth = 0): boolean {
  const [local, target] = [localField.resolved, targetField.resolved];
  tableOf(local.btf).checkDepth(depth, local.id);
  if (isAggregate(local) && isAggregate(target)) return true;
  const family = familyOf(local);
  if (family !== familyOf(target)) return false;
  if (family === "array") return fieldsAreCompatible(local.target!, target.target!, depth + 1);
  if (family === "enum" || family === "fwd") return !local.name || !target.name || sameName(local, target);
  return family === "int" || family === "ptr" || family === "float";
}

type Compare = (local: BtfType, target: BtfType, isBehindPointer: boolean) => boolean;
type Rule = (local: BtfType, target: BtfType, isBehindPointer: boolean, compare: Compare) => boolean;

/** Applies a rule to two types and, through it, to their parts; each pair once, so that time stays bounded. */
function comparison(rule: Rule): (local: BtfType, target: BtfType) => boolean {
  return (localRoot, targetRoot) => {
    const known = new Map<string, boolean>();
    let depth = 0;
    const compare: Compare = (local, target, isBehindPointer) => {
      const key = `${local.id} ${target.id} ${isBehindPointer}`;
      if (!known.has(key)) {
        if (++depth > LIMITS.coreTypeDepth) {
          tableOf(localRoot.btf).fail(`${localRoot} nests too deeply to compare`, "limit");
        }
        known.set(key, rule(local.resolved, target.resolved, isBehindPointer, compare));
        depth--;
      }
      return known.get(key)!;
    };
    return compare(localRoot, targetRoot, false);
  };
}

function prototypesAgree(
  local: BtfType,
  target: BtfType,
  agree: (a: BtfType, b: BtfType) => boolean,
): boolean {
  const [ours, theirs] = [local.parameters(), target.parameters()];
  return ours.length === theirs.length && ours.every(({ type }, index) => agree(type, theirs[index].type)) &&
    agree(local.target!, target.target!);
}

/** The loose rule, for a type's existence, size and id and for kfuncs and ksyms: only the shapes must agree. */
export const typesAreCompatible = comparison((local, target, _, compare) => {
  const family = familyOf(local);
  if (family !== familyOf(target)) return false;
  if (family === "ptr" || family === "array") return compare(local.target!, target.target!, false);
  if (family === "func_proto") return prototypesAgree(local, target, (a, b) => compare(a, b, false));
  return ["void", "int", "struct", "union", "enum", "fwd"].includes(family);
});

/** The strict rule of bpf_core_type_matches: the kernel's type has all that the object's has, alike. */
export const typesMatch = comparison((local, target, isBehindPointer, compare) => {
  if (!sameName(local, target)) return false;
  const family = familyOf(local);
  if (family === "fwd" || (isBehindPointer && isAggregate(local))) {
    return (isBehindPointer || target.kind === "fwd") && keyword(local) === keyword(target);
  }
  if (family !== familyOf(target)) return false;
  switch (family) {
    case "void":
      return true;
    case "int":
      return local.size === target.size && local.isSigned === target.isSigned;
    case "ptr":
      return compare(local.target!, target.target!, true);
    case "array":
      return local.length === target.length && compare(local.target!, target.target!, isBehindPointer);
    case "func_proto":
      return prototypesAgree(local, target, (a, b) => compare(a, b, isBehindPointer));
    case "enum":
      return local.size === target.size && isAmong(local.enumerators(), target.enumerators(), () => true);
    case "struct":
    case "union":
      return isAmong(local.members(), target.members(), (a, b) => compare(a.type, b.type, false));
    default:
      return false;
  }
});

function isAmong<T extends { name: string }>(
  ours: readonly T[],
  theirs: readonly T[],
  agree: (a: T, b: T) => boolean,
): boolean {
  const byName = Map.groupBy(theirs, ({ name }) => essentialName(name));
  return ours.length <= theirs.length &&
    ours.every((item) => byName.get(essentialName(item.name))?.some((other) => agree(item, other)));
}
