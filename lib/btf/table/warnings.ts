import { ARRAY, isComposite, KIND_NAMES, refersToType } from "./kinds.ts";
import type { TypeTable } from "./table.ts";

/** One line for each kind of problem in a table's own types. Opening a table checks only where types start. */
export function tableWarnings(table: TypeTable): string[] {
  const affected = new Map<string, { first: number; count: number }>();
  for (let id = table.firstId; id < table.endId; id++) {
    const problem = problemOf(table, id);
    if (problem) affected.getOrInsert(problem, { first: id, count: 0 }).count++;
  }
  return [...affected].map(([problem, { first, count }]) => {
    const others = count > 1 ? ` and ${count - 1} more` : "";
    return `${table.place.path}: cannot decode type ${first}${others}: ${problem}`;
  });
}

function problemOf(table: TypeTable, id: number): string | undefined {
  const kind = table.kind(id);
  if (kind >= KIND_NAMES.length) return `unknown BTF kind ${kind}`;
  if (table.word(id, 0) >= table.firstString + table.strings.length) return "the name is out of range";
  if ((refersToType(kind) || kind === ARRAY) && table.target(id) >= table.endId) {
    return "the target type does not exist";
  }
  for (let index = 0; isComposite(kind) && index < table.count(id); index++) {
    if (table.memberType(id, index) >= table.endId) return "a member's type does not exist";
  }
}
