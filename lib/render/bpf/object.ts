import type { BpfExtern, BpfGlobal, BpfMap, BpfMapDefinition, BpfObject, BpfProgram } from "../../bpf/mod.ts";
import type { BtfType, BtfValue } from "../../btf/mod.ts";
import { hex } from "../../bytes/address.ts";
import { bytesToHex } from "../../bytes/text.ts";
import { type Cell, formatTable } from "../table.ts";

const LONGEST_VALUE = 72;

/** All that an object defines, as tables. Those with no rows are left out. */
export function formatBpfObject(object: BpfObject): string {
  const subprograms = object.programs().filter((program) => program.isSubprogram);
  return [
    formatTable([], summaryRows(object)),
    table("PROGRAM TYPE TARGET INSTRUCTIONS SECTION CALLS", object.entryPoints().map(programRow)),
    table("SUBPROGRAM LINKAGE INSTRUCTIONS SECTION CALLS", subprograms.map(subprogramRow)),
    table("MAP TYPE KEY VALUE ENTRIES NOTES", object.maps().map(mapRow)),
    table("GLOBAL SECTION OFFSET SIZE TYPE VALUE", object.globals().map(globalRow)),
    table("EXTERN KIND TYPE NOTES", object.externs().map(externRow)),
    table(
      "STRUCT_OPS TYPE SECTION CALLBACKS",
      object.structOps().map(({ name, type, section, callbacks }) => {
        const set = callbacks.map(({ member, offset, program }) => `${member ?? `+${offset}`} = ${program}`);
        return [name, type?.toString(), section, set.join(", ")];
      }),
    ),
  ].filter(Boolean).join("\n");
}

function table(headings: string, rows: Cell[][]): string {
  return rows.length > 0 ? formatTable(headings.split(" "), rows) : "";
}

function summaryRows(object: BpfObject): Cell[][] {
  const { path, byteOrder, license, version, config, btf } = object;
  const rows = [
    ["File", path],
    ["Byte order", `${byteOrder}-endian`],
    ["License", license ?? "none"],
    ["Version", version === null ? null : `${hex(version)} (${versionText(version)})`],
    ...config?.split("\n").map((line) => ["Config", line]) ?? [],
    ["BTF", btf ? `${btf.typeCount} types` : "none"],
    ["Programs", object.entryPoints().length === 0 ? "none" : null],
  ];
  return rows.filter(([, value]) => value !== null);
}

/** Loaders replace 0xfffffffe with the running kernel's version. */
function versionText(code: number): string {
  return code === 0xfffffffe ? "any" : `${code >>> 16}.${(code >> 8) & 0xff}.${code & 0xff}`;
}

function calleeNames(program: BpfProgram): string {
  return program.callees().map(({ name }) => name).join(", ");
}

function programRow(program: BpfProgram): Cell[] {
  const { name, type, attachTarget, instructionCount, section } = program;
  return [name, type ?? "unknown", attachTarget ?? "-", instructionCount, section, calleeNames(program)];
}

function subprogramRow(program: BpfProgram): Cell[] {
  const { name, isGlobal, instructionCount, section } = program;
  return [name, isGlobal ? "global" : "static", instructionCount, section, calleeNames(program)];
}

function externRow({ name, kind, isWeak, type }: BpfExtern): Cell[] {
  const note = kind === "undefined" ? "declared but not defined: it must be linked in before loading" : "";
  return [name, isWeak ? `weak ${kind}` : kind, type?.toString(), note];
}

function sizeText(size: number, type: BtfType | null): string {
  return type ? `${size} (${type})` : String(size);
}

function definitionText(
  { type, keySize, keyType, valueSize, valueType, maxEntries }: BpfMapDefinition,
): string {
  return `${type}, key ${sizeText(keySize, keyType)}, value ${
    sizeText(valueSize, valueType)
  }, ${maxEntries} entries`;
}

function mapRow(map: BpfMap): Cell[] {
  const notes = [
    map.layout !== "btf" && `${map.layout} layout`,
    map.flags && `flags ${hex(map.flags)}`,
    map.numaNode && `NUMA node ${map.numaNode}`,
    map.extra && `extra ${hex(map.extra)}`,
    map.pinning && `pinned ${map.pinning}`,
    map.inner && `inner: ${definitionText(map.inner)}`,
    map.entries.map(({ key, name }) => `[${key}] = ${name}`).join(", "),
  ].filter(Boolean).join("; ");
  const sizes = [sizeText(map.keySize, map.keyType), sizeText(map.valueSize, map.valueType)];
  return [map.name, map.type, ...sizes, map.maxEntries, notes];
}

function globalRow({ name, section, offset, size, type, value }: BpfGlobal): Cell[] {
  const text = value === null ? "" : valueText(value);
  const shown = text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text;
  return [name, section, offset, size, type?.toString(), shown];
}

/** As a C initializer, more or less. */
function valueText(value: BtfValue): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return value > 0xffffffffn ? hex(value) : String(value);
  if (typeof value !== "object") return String(value);
  if (value instanceof Uint8Array) {
    return value.some(Boolean) ? bytesToHex(value).replace(/..(?!$)/g, "$& ") : "{0}";
  }
  if (Array.isArray(value)) return value.some(Boolean) ? `{${value.map(valueText).join(", ")}}` : "{0}";
  return `{${Object.entries(value).map(([member, each]) => `.${member} = ${valueText(each)}`).join(", ")}}`;
}
