import { ObjscopeError } from "../../bytes/error.ts";
import type { Type, Types } from "../../ctype/mod.ts";
import { openDso } from "../../dso/mod.ts";
import { openTypes } from "../../open/types.ts";
import { formatTable } from "../../render/table.ts";
import { formatType, typeRecord } from "../../render/types.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tellWarnings } from "../cli/output.ts";
import { fetchMissing, SEARCH_FLAGS, searchOptions } from "../cli/search_flags.ts";

/** A `*` inside a template's arguments, or after a space, belongs to a pointer type. */
function isPattern(name: string): boolean {
  return /(?<![ *])[*?]|^\*/.test(name.replace(/<.*>/s, "")) || name.includes("<*");
}

/** `/text/` is a regular expression. */
function patternOf(text: string): string | RegExp {
  const [, source, flags] = /^\/(.+)\/(i?)$/s.exec(text) ?? [];
  try {
    return source === undefined ? text : new RegExp(source, flags);
  } catch (error) {
    throw new ObjscopeError("usage", `Cannot search for ${text}: ${(error as Error).message}`);
  }
}

function unusedBytes(type: Type): { holes: number | null; padding: number | null } {
  const layout = type.kind === "typedef" ? null : type.layout();
  const holeBits = layout?.holes.reduce((sum, { bitSize }) => sum + bitSize, 0);
  return { holes: layout && holeBits! >> 3, padding: layout && (layout.padding?.bitSize ?? 0) >> 3 };
}

function listTypes(found: Type[], isJson: boolean): void {
  const rows = found.map((type) => ({
    name: type.name,
    kind: type.keyword ?? type.kind,
    size: type.size,
    ...unusedBytes(type),
  }))
    .sort((a, b) => a.name < b.name ? -1 : Number(a.name > b.name));
  if (isJson) return printJson({ types: rows });
  const cells = rows.map(({ size, holes, padding, kind, name }) => [size, holes, padding, kind, name]);
  print(formatTable(["SIZE", "HOLES", "PADDING", "KIND", "NAME"], cells));
}

function listEnumerators(types: Types, name: string, path: string, isJson: boolean): void {
  const found = types.findEnumerators(patternOf(name));
  if (found.length === 0) throw new ObjscopeError("not-found", `no enumerator matches "${name}"`, { path });
  const exact = (value: bigint) => Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (isJson) return printJson({ enumerators: found.map((each) => ({ ...each, value: exact(each.value) })) });
  print(
    formatTable(
      ["VALUE", "NAME", "ENUM"],
      found.map(({ value, name, type }) => [exact(value), name, String(type)]),
    ),
  );
}

/** People look for an enum by one of its values as often as by its name. */
function typeNamed(types: Types, name: string): Type {
  return types.findType(name) ??
    (/^[\w:]+$/.test(name) && /[A-Z]/.test(name) ? types.findEnumerators(name)[0]?.type : undefined) ??
    types.type(name);
}

export const command = defineCommand({
  summary: "Show a type's layout, from DWARF or BTF: offsets, holes, padding and cache lines",
  operands: ["FILE", "NAME"],
  flags: {
    enumerator: { help: "List the enumerators that match NAME, with their values and enums" },
    cacheLine: { help: "The size of a cache line (default: 64)", value: "BYTES" },
    ...SEARCH_FLAGS,
    ...JSON_FLAG,
  },
  details: `FILE is a binary, a debug file or raw BTF. NAME may leave out its keyword, namespaces and template
arguments. A glob or a /regular expression/ lists the types that match, with the bytes that each leaves unused.`,
  examples: [
    "objscope type vmlinux task_struct",
    "objscope type ./server 'app::*'",
    "objscope type /sys/kernel/btf/vmlinux --enumerator 'TCP_*'",
  ],
  async run(flags, [path, name]) {
    const cacheLine = Number(flags.cacheLine ?? 64);
    if (!Number.isInteger(cacheLine) || cacheLine < 1) {
      throw new ObjscopeError("usage", `--cache-line takes a number of bytes, not "${flags.cacheLine}"`);
    }
    if (flags.debuginfod) await fetchMissing([openDso(path, searchOptions(flags))]);
    const types = openTypes(path, searchOptions(flags));
    try {
      if (flags.enumerator) return listEnumerators(types, name, path, flags.json);
      if (isPattern(name) || patternOf(name) instanceof RegExp) {
        const found = types.findTypes(patternOf(name));
        if (found.length > 0) return listTypes(found, flags.json);
      }
      const type = typeNamed(types, name);
      return flags.json ? printJson(typeRecord(type)) : print(formatType(type, { cacheLine }));
    } finally {
      tellWarnings(types.warnings);
    }
  },
});
