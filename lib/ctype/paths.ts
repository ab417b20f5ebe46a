// Naming the part of a value that lies at an offset, as the source would write it.
import { LIMITS } from "../bytes/limits.ts";
import { isComposite, isReference } from "./parts.ts";
import type { Member } from "./records.ts";
import type { Type } from "./type.ts";

/** A part of a value. */
export interface Part {
  /** Such as `.items[2].price`; empty for the value itself. An index that is not known is `[...]`. */
  readonly path: string;
  readonly type: Type;
  /** How far into the part the offset lies. */
  readonly offset: number;
}

export const ANY_INDEX = "[...]";
const MOST_CANDIDATES = 4;

export interface PartOptions {
  /** The size of what is sought. The search stops at a part that has exactly this size, or is too small for it. */
  readonly size?: number;
  /** Go on to the scalar inside a struct that has the right size. */
  readonly wantsScalar?: boolean;
  /** An unknown amount is added to the offset, which belongs to the first array on the way. */
  readonly isIndexed?: boolean;
}

/** What a pointer or reference refers to; undefined for any other type. */
export function pointeeOf(type: Type): Type | undefined {
  const { resolved } = type;
  return resolved.kind === "ptr" || isReference(resolved) ? resolved.target! : undefined;
}

/**
 * The innermost part that certainly holds an offset. It stops at a union, and among bitfields that share a byte.
 * Where that would leave no member named, and a size is sought, the path ends in the candidates: `.{whole|part}`.
 */
export function partAt(whole: Type, offset: number, options: PartOptions = {}): Part {
  const { size = 1, wantsScalar } = options;
  let { isIndexed } = options;
  let part: Part = { path: "", type: whole, offset };
  let isAnonymous = false;
  for (let depth = 0; depth < LIMITS.valueDepth; depth++) {
    const { path, offset } = part;
    const type = part.type.resolved;
    if (!wantsScalar && !isIndexed && !isAnonymous && offset === 0 && type.size === size) break;
    if (type.kind === "array") {
      const stride = type.target!.size;
      if (!stride) break;
      const index = isIndexed ? ANY_INDEX : `[${Math.floor(offset / stride)}]`;
      part = { path: path + index, type: type.target!, offset: offset % stride };
      isIndexed = false;
      continue;
    }
    if (!isComposite(type)) break;
    let holding = membersAt(type, offset, size);
    if (holding.length > 1 && options.size !== undefined && (isAnonymous || path === "")) {
      holding = candidatesAmong(holding, offset, size, isIndexed);
      if (holding.length > 1) {
        const names = holding.map(({ name }) => name);
        if (names.length > MOST_CANDIDATES) names.splice(MOST_CANDIDATES, Infinity, "...");
        return { ...part, path: `${path}.{${names.join("|")}}` };
      }
    }
    const base = type.bases().findLast((each) =>
      each.offset !== null && each.offset <= offset && offset < each.offset + (each.type.size ?? 0) &&
      each.type.members().length + each.type.bases().length > 0
    );
    if (holding.length === 1) {
      const [member] = holding;
      isAnonymous = member.name === "";
      part = {
        path: path + (member.name && `.${member.name}`),
        type: member.type,
        offset: Math.max(0, offset - member.offset),
      };
    } else if (holding.length === 0 && base) part = { path, type: base.type, offset: offset - base.offset! };
    else break;
  }
  return part;
}

/** The members that hold an offset, with the bitfields that `size` bytes from there touch. */
function membersAt(type: Type, offset: number, size: number): Member[] {
  return type.members().filter(({ bitOffset, bitSize, size: bytes, type }) => {
    const isFlexible = bytes === 0 && type.resolved.kind === "array";
    const end = isFlexible ? Infinity : bitOffset + (bitSize ?? 8 * bytes);
    return bitOffset < 8 * (offset + (bitSize === null ? 1 : size)) && 8 * offset < end;
  });
}

/** Of members that share their bytes, the named ones that an access may be meant for. */
function candidatesAmong(sharing: Member[], offset: number, size: number, isIndexed = false): Member[] {
  const members = [...sharing];
  const named: Member[] = [];
  for (const member of members) {
    if (member.name !== "") named.push(member);
    else if (members.length < LIMITS.depth) {
      for (const inner of membersAt(member.type, offset - member.offset, size)) {
        members.push({ ...inner, offset: member.offset + inner.offset });
      }
    }
  }
  const fitting = named.filter((member) => {
    const { resolved } = member.type;
    if (resolved.kind === "array" || isComposite(resolved)) return member.size === 0 || member.size >= size;
    return !isIndexed && (member.bitSize !== null || (member.offset === offset && member.size === size));
  });
  return fitting.length > 0 ? fitting : named;
}

/** The source text for a part of what a pointer refers to, such as `order->cents`, `*count` or `rows[2].id`. */
export function pathThrough(pointer: string, type: Type, index: string, path: string): string {
  const operand = pointer.startsWith("*") ? `(${pointer})` : pointer;
  if (index !== "") return operand + index + path;
  if (isReference(type.resolved) || (type.language === "Rust" && path !== "")) return operand + path;
  return path.startsWith(".")
    ? `${operand}->${path.slice(1)}`
    : path === ""
    ? `*${pointer}`
    : `(*${pointer})${path}`;
}
