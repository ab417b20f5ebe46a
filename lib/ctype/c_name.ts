import { checkLimit } from "../bytes/limits.ts";
import { checkDepth, labelOf, placeOf } from "./parts.ts";
import type { Type } from "./type.ts";

const POINTER_MARKS = { ptr: "*", ref: "&", rvalue_ref: "&&" };

/**
 * A declaration of `name` with this type, or the type's own name when `name` is empty. The members of an
 * anonymous struct are left out.
 */
export function declaration(type: Type, name: string, depth = 0): string {
  if (type.language === "Rust") return name ? `${name}: ${rustName(type, depth)}` : rustName(type, depth);
  let declarator = name;
  let qualifiers = "";
  let isPointer = false;
  const join = (...parts: string[]) => parts.filter(Boolean).join(" ");
  const bound = () => isPointer ? `(${declarator})` : declarator;
  for (let current = type, previous: Type | undefined;; previous = current, current = current.target!) {
    checkDepth(++depth, type);
    switch (current.kind) {
      case "const":
      case "volatile":
      case "restrict":
      case "atomic": {
        const word = current.kind === "atomic" ? "_Atomic" : current.kind;
        // A qualifier of an array is repeated on its elements.
        if (!qualifiers.includes(word)) qualifiers = join(qualifiers, word);
        break;
      }
      case "type_tag":
        break;
      case "ptr":
      case "ref":
      case "rvalue_ref":
      case "member_ptr": {
        const mark = current.kind === "member_ptr" ? `${current.name}::*` : POINTER_MARKS[current.kind];
        declarator = mark + join(qualifiers, declarator);
        qualifiers = "";
        isPointer = true;
        break;
      }
      case "array":
        declarator = `${bound()}[${current.length || (current.origin.format === "btf" ? 0 : "")}]`;
        isPointer = false;
        break;
      case "func":
      case "var":
        declarator ||= current.name;
        break;
      case "func_proto": {
        // A method's first parameter is `this`, of which a declaration shows only that it is const.
        const self = previous?.kind === "member_ptr" ? current.parameters()[0] : undefined;
        const list = parameterList(current, depth, declarator.length, self ? 1 : 0);
        const isConst = self?.type.resolved.target?.kind === "const";
        declarator = `${bound()}(${list})${isConst ? " const" : ""}`;
        qualifiers = "";
        isPointer = false;
        break;
      }
      default: {
        const base = join(qualifiers, specifier(current));
        return declarator.startsWith("[") ? base + declarator : join(base, declarator);
      }
    }
  }
}

function parameterList(prototype: Type, depth: number, earlierLength: number, skipped: number): string {
  let list = "";
  for (const { name, type } of prototype.parameters().slice(skipped)) {
    list += (list && ", ") + (type.kind === "void" ? "..." : declaration(type, name, depth));
    // Prototypes that take each other twice over double in length at each level.
    const length = earlierLength + list.length;
    checkLimit("demangledLength", length, `the name of ${labelOf(prototype)}`, placeOf(prototype));
  }
  return prototype.language === "C" && (list === "" || list === "...") ? "void" : list;
}

function specifier(type: Type): string {
  const { kind, name, keyword } = type;
  if (kind === "void") return "void";
  if (keyword) return name && type.language === "C++" ? name : `${keyword} ${name || "{...}"}`;
  return kind === "int" || kind === "float" || kind === "typedef" ? name : `${kind} ${name}`.trim();
}

/** rustc names every type but arrays, function types and some pointers. */
function rustName(type: Type, depth: number): string {
  checkDepth(depth, type);
  const { kind, name, target } = type;
  if (name) return name;
  if (kind === "array") return `[${rustName(target!, depth + 1)}; ${type.length}]`;
  if (kind === "ptr") return `*const ${rustName(target!, depth + 1)}`;
  return kind === "func_proto"
    ? "fn"
    : kind === "void"
    ? "()"
    : target
    ? rustName(target, depth + 1)
    : "{...}";
}
