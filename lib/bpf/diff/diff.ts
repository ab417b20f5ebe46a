import type { BtfType } from "../../btf/type.ts";
import { innermostType } from "../../ctype/parts.ts";
import { bytesToHex } from "../../bytes/text.ts";
import { contentsOf } from "../internals.ts";
import type { BpfObject } from "../object.ts";
import type { BpfMapDefinition } from "../read/map_records.ts";
import { type BpfDiffLine, diffInstructions } from "./instructions.ts";

type Scalar = string | number | boolean | null;
type Fields = Readonly<Record<string, Scalar>>;

/** One part of an object that was added, removed or changed. */
export interface BpfChange {
  /** `need` is a requirement on the kernel. `object` has the license, the minimum kernel and the deepest stack. */
  readonly kind: "object" | "program" | "subprogram" | "map" | "global" | "extern" | "struct_ops" | "need";
  readonly name: string;
  readonly change: "added" | "removed" | "changed";
  /** The properties that differ. For a part that was added or removed, one side is null. */
  readonly fields: readonly { readonly name: string; readonly before: Scalar; readonly after: Scalar }[];
  /** For a function that changed: each run of changed instructions, with two unchanged ones on each side. */
  readonly hunks: readonly (readonly BpfDiffLine[])[];
}

/** How two BPF objects differ. */
export interface BpfDiff {
  /** The two paths. */
  readonly before: string;
  readonly after: string;
  /** Empty if a loader would make the same of both. */
  readonly changes: readonly BpfChange[];
}

/** How deep a struct's members are compared. */
const MEMBER_DEPTH = 4;
const MOST_MEMBERS = 4096;

export function diffObjects(before: BpfObject, after: BpfObject): BpfDiff {
  const [old, current] = [partsOf(before), partsOf(after)];
  const changes = (Object.keys(old) as BpfChange["kind"][]).flatMap((kind) =>
    [...new Set([...current[kind].keys(), ...old[kind].keys()])].flatMap((name): BpfChange[] => {
      const [from, to] = [old[kind].get(name), current[kind].get(name)];
      const change = !from ? "added" : !to ? "removed" : "changed";
      const fields = Object.keys({ ...from, ...to })
        .map((field) => ({ name: field, before: from?.[field] ?? null, after: to?.[field] ?? null }))
        .filter((field) => field.before !== field.after);
      const hunks = change === "changed" && kind.endsWith("program")
        ? diffInstructions(before.program(name), after.program(name))
        : [];
      return change === "changed" && fields.length + hunks.length === 0
        ? []
        : [{ kind, name, change, fields, hunks }];
    })
  );
  return { before: before.path, after: after.path, changes };
}

/** What is compared of each part. Offsets and type ids are left out: they shift with every change. */
function partsOf(object: BpfObject): Record<BpfChange["kind"], Map<string, Fields>> {
  const byName = <T extends { name: string }>(items: readonly T[], fieldsOf: (item: T) => Fields) =>
    new Map(items.map((item) => [item.name, fieldsOf(item)]));
  const typed = (label: string, type: BtfType | null): Fields =>
    contentsOf(object).file.tolerate(() => typeFields(label, type)) ?? {};
  const mapFields = (map: BpfMapDefinition, prefix = ""): Fields => ({
    [`${prefix}type`]: map.type,
    [`${prefix}key size`]: map.keySize,
    [`${prefix}value size`]: map.valueSize,
    [`${prefix}max entries`]: map.maxEntries,
    [`${prefix}flags`]: map.flags || null,
    [`${prefix}extra`]: map.extra ? String(map.extra) : null,
    ...typed(`${prefix}key`, map.keyType),
    ...typed(`${prefix}value`, map.valueType),
  });
  const { minimumKernel, instructionSet, requirements, stack } = object.needs();
  const frames = new Map(stack.functions.map(({ name, bytes }) => [name, bytes]));
  const functions = (areSubprograms: boolean) =>
    byName(object.programs().filter(({ isSubprogram }) => isSubprogram === areSubprograms), (each) => ({
      section: areSubprograms ? null : each.section,
      linkage: areSubprograms ? each.isGlobal ? "global" : "static" : null,
      prototype: each.functions()[0].signature,
      instructions: each.instructionCount,
      stack: frames.get(each.name) ?? null,
    }));
  const whole = {
    "minimum kernel": minimumKernel,
    "instruction set": instructionSet,
    "deepest stack": stack.chains.reduce((most, { bytes }) => Math.max(most, bytes), 0),
    "byte order": object.byteOrder,
    license: object.license,
  };
  return {
    object: new Map([["", whole]]),
    need: new Map(requirements.map(({ kind, name, since, isOptional }) => [
      kind === "feature" ? name : `${kind} ${name}`,
      { since, optional: isOptional || null },
    ])),
    map: byName(object.maps(), (map) => ({
      ...mapFields(map),
      ...map.inner && mapFields(map.inner, "inner "),
      pinning: map.pinning,
      ...Object.fromEntries(map.entries.map(({ key, name }) => [`entry ${key}`, name])),
    })),
    // A format string shows in the instruction that uses it.
    global: byName(object.globals().filter(({ name }) => !name.includes(".____fmt")), (global) => ({
      section: global.section,
      size: global.size,
      ...typed("type", global.type),
      value: valueText(global.value),
    })),
    extern: byName(object.externs(), ({ kind, isWeak, type }) => ({
      ...{ kind, weak: isWeak || null },
      type: type && String(type),
    })),
    struct_ops: byName(object.structOps(), ({ section, type, callbacks }) => ({
      ...{ section, type: type && String(type) },
      ...Object.fromEntries(
        callbacks.map(({ member, offset, program }) => [member ?? `offset ${offset}`, program]),
      ),
    })),
    program: functions(false),
    subprogram: functions(true),
  };
}

/** A type's name and its members' places, which the application must agree on. */
function typeFields(label: string, type: BtfType | null): Fields {
  const fields: Record<string, Scalar> = { [label]: type && String(type) };
  const pending = type ? [{ path: label, type, depth: 0 }] : [];
  for (const { path, type, depth } of pending) {
    for (
      const member of depth < MEMBER_DEPTH && pending.length < MOST_MEMBERS
        ? innermostType(type).members()
        : []
    ) {
      const inner = member.name ? `${path}.${member.name}` : path;
      const place = member.bitSize ? `bit ${member.bitOffset}, ${member.bitSize} wide` : member.offset;
      if (member.name) fields[inner] = `${member.type} at ${place}`;
      pending.push({ path: inner, type: member.type, depth: depth + 1 });
    }
  }
  return fields;
}

function valueText(value: unknown): string | null {
  const plain = (_key: string, part: unknown) =>
    typeof part === "bigint" ? String(part) : part instanceof Uint8Array ? bytesToHex(part) : part;
  return value === null ? null : typeof value === "bigint" ? String(value) : JSON.stringify(value, plain);
}
