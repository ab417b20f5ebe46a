import type { Btf, BtfExt, BtfKind, BtfLineRecord, BtfType } from "../../btf/mod.ts";
import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { openBtf } from "../../open/btf.ts";
import { toJson } from "../../render/json.ts";
import { formatTable } from "../../render/table.ts";
import { checkTextSize, formatBtfType, formatType, typeRecord as dwarfRecord } from "../../render/types.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, stdoutSink, tell } from "../cli/output.ts";

function select(btf: Btf, wanted: string | undefined, kind: BtfKind | undefined): BtfType[] | undefined {
  if (wanted === undefined) return kind && btf.types(kind);
  if (/^\d+$/.test(wanted)) return [btf.type(Number(wanted))];
  const types = btf.findTypes(wanted, kind);
  if (types.length === 0) {
    const others = btf.findTypes(wanted.trim().split(/\s+/).at(-1)!).map((type) =>
      `${type.kind} ${type.name}`
    );
    const hint = others.length > 0 ? ` (there is ${[...new Set(others)].join(", ")})` : "";
    throw new ObjscopeError("not-found", `no ${kind ?? "type"} named "${wanted}"${hint}`, { path: btf.path });
  }
  // A forward declaration says nothing beside the definition.
  const defined = types.filter((type) => type.kind !== "fwd");
  return defined.length > 0 ? defined : types;
}

function typeRecord(type: BtfType) {
  checkTextSize(type, type.variables());
  const { id, kind, name, size, target, length, linkage } = type;
  const listed = <T>(list: readonly T[]) => list.length > 0 ? list : undefined;
  const layout = kind === "typedef" ? null : type.layout();
  const withId = <T extends { type: BtfType }>(item: T) => ({ ...item, typeId: item.type.id });
  return {
    ...{ id, kind, name, size, text: String(type), targetId: target?.id ?? null, length, linkage },
    members: layout ? type.members().map(withId) : undefined,
    holes: layout?.holes,
    padding: layout?.padding,
    enumerators: kind === "typedef" ? undefined : listed(type.enumerators()),
    parameters: listed(type.parameters().map(withId)),
    variables: listed(type.variables().map(withId)),
    tags: listed(type.tags()),
  };
}

/** One document, with a line for each type: a kernel's would be too long to make as one string. */
function printTypesAsJson(btf: Btf, types: readonly BtfType[]): void {
  print(`${toJson(btf).slice(0, -1)},"types":[`);
  types.forEach((type, index) => print(`${index > 0 ? "," : ""}\n${toJson(typeRecord(type))}`));
  print("\n]}\n");
}

function extRecords({ functions, lines, relocations }: BtfExt) {
  const lineRecord = ({ section, offset, file, line, column, text }: BtfLineRecord) => ({
    section,
    offset,
    file,
    line,
    column,
    text,
  });
  return { functions, lines: lines.map(lineRecord), relocations };
}

function extTables({ functions, lines, relocations }: BtfExt): string {
  return [
    formatTable(
      ["SECTION", "OFFSET", "FUNCTION"],
      functions.map((each) => [each.section, each.offset, `${each.type}`]),
    ),
    formatTable(
      ["SECTION", "OFFSET", "LINE", "SOURCE"],
      lines.map((
        { section, offset, file, line, column, text },
      ) => [section, offset, `${file}:${line}:${column}`, text.replaceAll("\t", " ").trim()]),
    ),
    formatTable(
      ["SECTION", "OFFSET", "CO-RE", "TYPE", "ACCESS"],
      relocations.map((
        { section, offset, kind, type, accessString },
      ) => [section, offset, kind, `${type}`, accessString]),
    ),
  ].join("\n");
}

/** clang leaves out of BTF the types that only local variables have, and most programs have no BTF at all. */
async function printFromDwarf(path: string, wanted: string, isJson: boolean): Promise<boolean> {
  const { openTypes } = await import("../../open/types.ts");
  const type = unlessUnreachable(() => openTypes(path).findType(wanted));
  if (type?.origin.format !== "dwarf" || type.kind === "fwd") return false;
  tell(`${path} has no ${wanted} in BTF, so this is from its DWARF`);
  if (isJson) printJson({ path, types: [dwarfRecord(type)] });
  else print(formatType(type));
  return true;
}

export const command = defineCommand({
  summary: "Show BTF types: a struct's layout, bpftool's raw text, or a vmlinux.h",
  operands: ["FILE", "[TYPE]"],
  flags: {
    format: {
      help: "The default is layout with a TYPE, and raw without",
      short: "f",
      choices: ["raw", "c", "layout"],
    },
    kind: {
      help: "Only types of this kind: struct, union, enum, typedef, func, var, ...",
      value: "KIND",
      short: "k",
    },
    base: {
      help: "The kernel's BTF, for a module's (default: vmlinux beside FILE)",
      value: "FILE",
      short: "B",
    },
    ext: { help: "List a BPF object's function, line and CO-RE records (.BTF.ext)" },
    ...JSON_FLAG,
  },
  details: `FILE is raw BTF or an ELF file with a .BTF section, plain or compressed (gzip, xz, zstd).
TYPE is an id or a name, with or without its kind: 42, task_struct, "struct task_struct", "func vfs_read".
The layout of a type that the BTF lacks is taken from the DWARF.`,
  examples: [
    "objscope btf /sys/kernel/btf/vmlinux task_struct",
    "objscope btf /sys/kernel/btf/vmlinux --format c > vmlinux.h",
    "objscope btf nf_tables.ko --base vmlinux --kind func",
  ],
  async run(flags, [path, wanted]) {
    if (flags.format && (flags.json || flags.ext)) {
      throw new ObjscopeError("usage", `--format does not go with ${flags.json ? "--json" : "--ext"}`);
    }
    let btf: Btf, types: BtfType[] | undefined;
    try {
      btf = openBtf(path, { base: flags.base });
      if (flags.ext) return flags.json ? printJson(extRecords(btf.ext())) : print(extTables(btf.ext()));
      types = select(btf, wanted, flags.kind as BtfKind | undefined);
    } catch (error) {
      const isLayout = wanted !== undefined && (flags.format ?? "layout") === "layout" && !flags.kind &&
        !flags.ext;
      const isMissing = error instanceof ObjscopeError && error.code === "not-found";
      if (isLayout && isMissing && await printFromDwarf(path, wanted, flags.json)) return;
      throw error;
    }
    const format = flags.format ?? (wanted === undefined ? "raw" : "layout");
    if (flags.json) return printTypesAsJson(btf, types ?? btf.types());
    if (format !== "layout") return btf.write(stdoutSink, format, types);
    const shown = types ??
      btf.types().filter(({ kind, name }) => name && (kind === "struct" || kind === "union"));
    shown.forEach((type, index) => print(`${index > 0 ? "\n" : ""}${formatBtfType(type)}`));
  },
});
