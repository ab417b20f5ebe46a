import { checkLimit } from "../bytes/limits.ts";
import { tableOf } from "./store.ts";
import type { BtfType } from "./type.ts";

/**
 * A C declaration of `name` with this type, or the type's own name when `name` is empty. The members of an
 * anonymous struct are left out.
 */
export function declaration(type: BtfType, name: string, depth = 0): string {
  let declarator = name;
  let qualifiers = "";
  const join = (...parts: string[]) => parts.filter(Boolean).join(" ");
  const bound = () => declarator.startsWith("*") ? `(${declarator})` : declarator;
  for (let current = type;; current = current.target!) {
    tableOf(type.btf).checkDepth(++depth, type.id);
    switch (current.kind) {
      case "const":
      case "volatile":
      case "restrict":
        // A qualifier of an array is repeated on its elements.
        if (!qualifiers.includes(current.kind)) qualifiers = join(qualifiers, current.kind);
        break;
      case "type_tag":
        break;
      case "ptr":
        declarator = `*${join(qualifiers, declarator)}`;
        qualifiers = "";
        break;
      case "array":
        declarator = `${bound()}[${current.length}]`;
        break;
      case "func":
      case "var":
        declarator ||= current.name;
        break;
      case "func_proto":
        declarator = `${bound()}(${parameterList(current, depth, declarator.length)})`;
        qualifiers = "";
        break;
      default: {
        const base = join(qualifiers, specifier(current));
        return declarator.startsWith("[") ? base + declarator : join(base, declarator);
      }
    }
  }
}

function parameterList(prototype: BtfType, depth: number, earlierLength: number): string {
  let list = "";
  for (const { name, type } of prototype.parameters()) {
    list += (list && ", ") + (type.id === 0 ? "..." : declaration(type, name, depth));
    // Prototypes that take each other twice over double in length at each level.
    const length = earlierLength + list.length;
    checkLimit("demangledLength", length, `the name of type ${prototype.id}`, tableOf(prototype.btf).place);
  }
  return list === "" || list === "..." ? "void" : list;
}

function specifier(type: BtfType): string {
  switch (type.kind) {
    case "void":
      return "void";
    case "struct":
    case "union":
    case "enum":
    case "enum64":
    case "fwd":
      return `${keyword(type)} ${type.name || "{...}"}`;
    case "int":
    case "float":
    case "typedef":
      return type.name;
    default:
      return `${type.kind} ${type.name}`.trim();
  }
}

/** `struct`, `union` or `enum`, for the kinds that C names with one. */
export function keyword(type: BtfType): string {
  if (type.kind === "fwd") return tableOf(type.btf).flag(type.id) ? "union" : "struct";
  return type.kind === "enum64" ? "enum" : type.kind;
}
