import { addWarning } from "../../bytes/error.ts";
import { findGoTable } from "../../go/find.ts";
import type { GoTable } from "../../go/table.ts";
import { type Search, verdictOf } from "./search.ts";

/** More than a linker's padding and marks add to the Go functions in .text. */
const TEXT_SLACK_BYTES = 128;

/** Lets a Go program's own function table stand in for a symbol table or DWARF that was not found. */
export function tryGoTable(search: Search): void {
  const { runtime } = search;
  if (!runtime?.elf || search.hasDebugInfo) return;
  const verdict = verdictOf(() => {
    search.go = findGoTable(runtime.elf!, search.warnings);
    return { outcome: search.go ? "found" : "missing" };
  });
  if (verdict.outcome === "missing") return;
  search.attempts.push({ rule: "gopclntab", path: `${runtime.path}(.gopclntab)`, ...verdict });
  if (!search.go) return addWarning(search.warnings, verdict.detail!);
  const found = { ...runtime, rule: "gopclntab" } as const;
  search.symbols ??= found;
  search.lines ??= found;
}

/** Whether a program has code that its Go table does not list, as one built with cgo does. */
export function hasCodeBesidesGo(table: GoTable): boolean {
  const { elf } = table.image;
  const text = elf.section(".text");
  return text
    ? text.size > table.offsets[table.count] + TEXT_SLACK_BYTES
    : elf.dynamic().some(({ tag }) => tag === "NEEDED");
}
