// Lookups within one type that the library needs, and that `Type` does not offer to users.
import { type ErrorCode, type ErrorPlace, ObjscopeError } from "../bytes/error.ts";
import { LIMITS } from "../bytes/limits.ts";
import { routeToMember } from "./inheritance.ts";
import type { Member, Variant } from "./records.ts";
import type { Type } from "./type.ts";

export function placeOf({ origin: { path, section } }: Type): ErrorPlace {
  return { path, section };
}

export function failIn(type: Type, cause: string, code: ErrorCode = "malformed"): never {
  throw new ObjscopeError(code, cause, placeOf(type));
}

/** What messages about a damaged type call it, since its declaration may be what cannot be made. */
export function labelOf(type: Type): string {
  return "id" in type ? `type ${type.id}` : type.name ? `type ${type.name}` : `an unnamed ${type.kind}`;
}

/** Every walk over types calls this, since a file may make a type contain itself. */
export function checkDepth(depth: number, type: Type): void {
  if (depth <= LIMITS.depth) return;
  const cause = `${labelOf(type)} contains itself, or is nested past the depth limit of ${LIMITS.depth}`;
  failIn(type, cause, "limit");
}

export function isComposite({ kind }: Type): boolean {
  return kind === "struct" || kind === "union";
}

export function isEnum({ kind }: Type): boolean {
  return kind === "enum" || kind === "enum64";
}

export function isReference({ kind }: Type): boolean {
  return kind === "ref" || kind === "rvalue_ref";
}

const ALIASES = new Set(["typedef", "const", "volatile", "restrict", "atomic", "type_tag"]);

/** The type behind typedefs and qualifiers. Unlike `resolved`, it never searches for a definition. */
export function withoutAliases(outer: Type): Type {
  let type = outer;
  for (let depth = 0; ALIASES.has(type.kind); type = type.target!) checkDepth(++depth, outer);
  return type;
}

/** The type behind typedefs, qualifiers and array dimensions. */
export function innermostType<T extends Type>(outer: T): T {
  let type = outer.resolved;
  for (let depth = 0; type.kind === "array"; type = type.target!.resolved) checkDepth(++depth, outer);
  return type as T;
}

type MemberOf<T extends Type> = ReturnType<T["members"]>[number];

/**
 * The member of exactly this name, also within anonymous members and bases that are not virtual. `firstBit` is
 * added to its offset. Throws if several bases have it.
 */
export function memberNamed<T extends Type>(root: T, name: string, firstBit = 0): MemberOf<T> | undefined {
  const seen = new Set<Type>();
  function search(owner: Type, start: number, depth: number): Member | undefined {
    if (seen.has(owner.resolved)) return undefined;
    seen.add(owner.resolved);
    checkDepth(depth, owner);
    for (const member of owner.members()) {
      const bitOffset = start + member.bitOffset;
      if (member.name === name) return { ...member, bitOffset, offset: Math.floor(bitOffset / 8) };
      const inner = member.name === "" && search(member.type, bitOffset, depth + 1);
      if (inner) return inner;
    }
  }
  const route = root.bases().length > 0 ? routeToMember(root, name) : [];
  if (!route || route.some(({ offset }) => offset === null)) return undefined;
  const start = route.reduce((bits, { offset }) => bits + 8 * offset!, firstBit);
  return search(route.at(-1)?.type ?? root, start, 0);
}

/** The virtual bases of a class, direct or inherited, each once. */
export function virtualBasesOf(root: Type): Type[] {
  const seen = new Set<Type>();
  const found = new Map<string, Type>();
  function search(type: Type, depth: number): void {
    if (seen.size === seen.add(type.resolved).size) return;
    checkDepth(depth, root);
    for (const base of type.bases()) {
      if (base.isVirtual) found.set(base.type.resolved.name, base.type);
      search(base.type, depth + 1);
    }
  }
  search(root, 0);
  return [...found.values()];
}

const alignments = new WeakMap<Type, number>();

/** A type's alignment by the usual rule: a scalar's size, or the largest of its parts'. i386 stops at 4. */
export function alignmentOf(type: Type, machine: string, depth = 0): number {
  if (alignments.has(type)) return alignments.get(type)!;
  checkDepth(depth, type);
  const isWrapper = ALIASES.has(type.kind) || type.kind === "array";
  const parts = isWrapper ? [type.target!] : [...type.bases(), ...type.members()].map((part) => part.type);
  const scalar = isWrapper || isComposite(type.resolved)
    ? 1
    : (type.size || 1) / (type.encoding === "complex" ? 2 : 1);
  const own = type.kind === "member_ptr"
    ? type.origin.pointerSize
    : Math.min(scalar, machine === "EM_386" ? 4 : 16);
  const alignment = parts.reduce(
    (most, part) => Math.max(most, alignmentOf(part, machine, depth + 1)),
    type.alignment ?? own,
  );
  alignments.set(type, Math.min(Math.ceil(alignment), 2 ** 28));
  return alignments.get(type)!;
}

/** The variables of a BTF data section. */
export function variablesIn(section: Type): readonly Pick<Member, "name" | "type" | "offset">[] {
  return (section as Type & { variables(): Member[] }).variables();
}

/** The case of a Rust enum that a discriminant's bits select. They are null if there is no discriminant. */
export function caseOf(cases: readonly Variant[], bits: bigint | null): Variant | undefined {
  if (bits === null) return cases[0];
  return cases.find((each) => each.discriminant === bits) ?? cases.find((each) => each.discriminant === null);
}

const namesByValue = new WeakMap<Type, Map<bigint, string>>();

/** The first name that an enum has for a value. */
export function enumeratorName(type: Type, value: bigint): string | undefined {
  let names = namesByValue.get(type);
  if (!names) {
    names = new Map(type.enumerators().toReversed().map((each) => [each.value, each.name]));
    namesByValue.set(type, names);
  }
  return names.get(value);
}
