import { LIMITS } from "../../bytes/limits.ts";
import { DW_AT, DW_TAG, languageName } from "../die/codes.ts";
import type { Die } from "../die/die.ts";

// deno-fmt-ignore
const NAMED_SCOPES: readonly number[] = [
  DW_TAG.namespace, DW_TAG.module, DW_TAG.structure_type, DW_TAG.class_type, DW_TAG.union_type,
];

/** The entry that stands where the source declared it: the end of its chain of origins. */
function firstDeclaration(die: Die): Die {
  for (let count = 0; count < LIMITS.dwarfOriginLinks; count++) {
    const { origin } = die;
    if (!origin) break;
    die = origin;
  }
  return die;
}

/**
 * An entry's name with the namespaces and classes around it, such as `app::Node::next`. A variable of a
 * function has that function's name before it. A type that is local to a function does not, as in gdb.
 */
export function qualifiedName(die: Die): string {
  let name = die.name;
  const isVariable = die.tag === DW_TAG.variable;
  if (name === "" || (!isVariable && languageName(die.unit.base.language) === "C")) return name;
  let scope = firstDeclaration(die).parent;
  for (let depth = 0; scope && depth < LIMITS.depth && name.length < LIMITS.demangledLength; depth++) {
    if (scope.tag === DW_TAG.subprogram && !isVariable) break;
    // In a type unit, an enclosing class may be only a signature.
    scope = scope.reference(DW_AT.signature) ?? scope;
    if (scope.tag === DW_TAG.subprogram || NAMED_SCOPES.includes(scope.tag)) {
      const outer = scope.name || (scope.tag === DW_TAG.namespace ? "(anonymous namespace)" : "");
      if (outer) name = `${outer}::${name}`;
    }
    scope = firstDeclaration(scope).parent;
  }
  return name;
}

/** The source line that declares an entry. */
export function declaredAt(die: Die): { file: string; line: number } | undefined {
  const holder = die.holderOf(DW_AT.decl_file);
  const file = holder && die.unit.tree.fileOf(holder, DW_AT.decl_file);
  const line = die.holderOf(DW_AT.decl_line)?.number(DW_AT.decl_line);
  return file === undefined || line === undefined ? undefined : { file, line };
}
