import type { BtfMember, BtfType } from "../../btf/type.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import type { Section } from "../../elf/sections.ts";
import { type BpfMap, type BpfMapDefinition, EMPTY_DEFINITION, holdsMaps, mapType } from "./map_records.ts";
import type { ObjectFile } from "./object_file.ts";
import { pointersOf } from "./pointers.ts";
import { itemsBetween } from "./ranges.ts";

const POINTER_BYTES = 8;
const FIELDS = "type max_entries map_flags numa_node key_size value_size key value values pinning map_extra"
  .split(" ");

interface Problems {
  fail(cause: string): never;
  warn(cause: string): void;
}

/** The maps of `.maps`, whose attributes are encoded in the types of their structs' members. */
export function readBtfMaps(file: ObjectFile, section: Section): BpfMap[] {
  if (!file.btf) {
    file.warn(
      section,
      "these maps are defined by BTF, but there is no readable .BTF section (compile with -g)",
    );
    return [];
  }
  const bytes = file.elf.sectionData(section);
  const pointers = pointersOf(file, section, bytes);
  return file.symbolsIn(section).flatMap((symbol) => {
    const { name } = symbol;
    const problems: Problems = {
      fail(cause) {
        throw new ObjscopeError("malformed", `map ${name}: ${cause}`, {
          path: file.elf.path,
          section: section.name,
        });
      },
      warn: (cause) => file.warn(section, `map ${name}: ${cause}`),
    };
    return file.tolerate((): BpfMap => {
      const type = file.variableType(symbol) ?? problems.fail("BTF does not describe it");
      file.spend(symbol.size + (type.size ?? 0), section);
      const { pinning, values, ...definition } = readDefinition(type, problems);
      const offset = file.offsetOf(symbol);
      const first = offset + (values?.offset ?? type.size ?? 0);
      if (bytes.subarray(offset, first).some((byte) => byte !== 0)) {
        problems.warn(
          "its fields have initial values, which loaders do not read: only `values` may have any",
        );
      }
      const entries = itemsBetween(pointers, (pointer) => pointer.offset, first, offset + symbol.size)
        .map((pointer) => ({
          key: Math.floor((pointer.offset - first) / POINTER_BYTES),
          name: pointer.name,
        }));
      const inner = values && holdsMaps(definition) ? readInner(values, problems) : null;
      return { name, ...definition, section: section.name, offset, layout: "btf", pinning, inner, entries };
    }) ?? [];
  });
}

function readDefinition(
  type: BtfType,
  problems: Problems,
): BpfMapDefinition & Pick<BpfMap, "pinning"> & { values?: BtfMember } {
  if (type.resolved.kind !== "struct") problems.fail("its definition is not a struct");
  if (type.members().length > LIMITS.bpfMapFields) {
    problems.fail(`its struct has ${type.members().length} fields`);
  }
  const fields = new Map(type.members().map((member) => [member.name, member]));
  for (const name of fields.keys()) if (!FIELDS.includes(name)) problems.warn(`unknown field "${name}"`);
  const number = (name: string) => Number(constantOf(fields.get(name), problems));
  const sizeOf = (name: string, type: BtfType | null) => {
    const stated = number(`${name}_size`);
    const size = type ? type.size ?? problems.fail(`its ${name} type, ${type}, has no size`) : stated;
    if (stated !== 0 && stated !== size) {
      problems.fail(`${name}_size is ${stated}, but its ${name} type has ${size} bytes`);
    }
    return size;
  };
  const [keyType, valueType] = ["key", "value"].map((name) =>
    fields.has(name) ? pointee(fields.get(name)!, problems) : null
  );
  const values = fields.get("values");
  const definition: BpfMapDefinition = {
    ...EMPTY_DEFINITION,
    ...mapType(number("type")),
    keySize: sizeOf("key", keyType),
    // The values that stand for maps and programs are file descriptors.
    valueSize: values ? 4 : sizeOf("value", valueType),
    maxEntries: number("max_entries"),
    flags: number("map_flags"),
    numaNode: number("numa_node"),
    extra: constantOf(fields.get("map_extra"), problems),
    keyType,
    valueType,
  };
  if (!fields.has("type")) problems.warn("it has no type");
  if (values && !holdsMaps(definition) && definition.type !== "prog_array") {
    problems.fail("only a program array or a map of maps can have `values`");
  }
  return {
    ...definition,
    pinning: ([null, "by-name", "global"] as const)[Math.min(number("pinning"), 2)],
    values,
  };
}

function readInner(values: BtfMember, problems: Problems): BpfMapDefinition {
  const element = values.type.resolved.kind === "array" ? values.type.resolved.target! : values.type;
  const { pinning: _, values: nested, ...inner } = readDefinition(
    pointee({ ...values, type: element }, problems),
    problems,
  );
  if (nested) problems.warn("its inner map has `values` too, but the kernel nests maps only once");
  return inner;
}

function pointee({ name, type }: BtfMember, problems: Problems): BtfType {
  return type.resolved.kind === "ptr"
    ? type.resolved.target!
    : problems.fail(`field "${name}" is not a pointer`);
}

/** `__uint(name, N)` is a pointer to an array of N elements; `__ulong(name, N)` is an enum of one value. */
function constantOf(member: BtfMember | undefined, problems: Problems): bigint {
  if (!member) return 0n;
  const [enumerator] = member.type.enumerators();
  if (enumerator) return BigInt.asUintN(64, enumerator.value);
  const length = member.type.resolved.kind === "ptr" ? member.type.resolved.target!.resolved.length : null;
  return BigInt(length ?? problems.fail(`field "${member.name}" was not declared with __uint or __ulong`));
}
