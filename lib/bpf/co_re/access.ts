import type { BtfCoreRecord, CoreKind } from "../../btf/ext.ts";
import { tableOf } from "../../btf/store.ts";
import type { BtfEnumerator, BtfMember, BtfType } from "../../btf/type.ts";
import { LIMITS } from "../../bytes/limits.ts";

/** A step into a struct or union, or into an array. */
export interface AccessStep {
  readonly owner: BtfType;
  /** Absent in an array. */
  readonly member?: BtfMember;
  readonly index: number;
}

/** A CO-RE access string, read against the types that it indexes. */
export interface CoreAccess {
  readonly root: BtfType;
  /** For a field, `n` of `root[n]`; for an enum value, its position. */
  readonly rootIndex: number;
  /** The way to a field, anonymous members included. */
  readonly steps: readonly AccessStep[];
  readonly enumerator?: BtfEnumerator;
}

const FIELD_KINDS = ["byte_off", "byte_sz", "field_exists", "signed", "lshift_u64", "rshift_u64"];

export function subjectOf(kind: CoreKind): "field" | "enum" | "type" {
  return FIELD_KINDS.includes(kind) ? "field" : kind.startsWith("enumval") ? "enum" : "type";
}

export function parseAccess({ kind, type: root, accessString }: BtfCoreRecord): CoreAccess {
  const fail = (cause: string) => tableOf(root.btf).fail(`bad CO-RE access to type ${root.id}: ${cause}`);
  if (kind === "unknown") tableOf(root.btf).fail("unknown kind of CO-RE relocation", "unsupported");
  const parts = accessString.split(":", LIMITS.depth + 1);
  if (parts.length > LIMITS.depth || !parts.every((part) => /^\d{1,10}$/.test(part))) {
    fail("expected numbers joined by colons");
  }
  const [rootIndex, ...indexes] = parts.map(Number);
  const subject = subjectOf(kind);
  if (subject !== "field" && indexes.length > 0) fail(`"${accessString}" is not one number`);
  if (subject === "enum") {
    const enumerator = root.enumerators()[rootIndex] ?? fail(`it has no enum value ${rootIndex}`);
    return { root, rootIndex, steps: [], enumerator };
  }
  let current = root;
  const steps = indexes.map((index): AccessStep => {
    const owner = current.resolved;
    if (owner.kind === "array") {
      current = owner.target!;
      return { owner, index };
    }
    const member = owner.members()[index] ?? fail(`"${accessString}" leads to no member`);
    current = member.type;
    return { owner, member, index };
  });
  return { root, rootIndex, steps };
}

/** What is accessed, as C would write it: `struct task_struct.se.vruntime`, `enum pid_type::PIDTYPE_TGID`. */
export function accessText({ root, rootIndex, steps, enumerator }: CoreAccess): string {
  if (enumerator) return `${root}::${enumerator.name}`;
  const path = steps.map(({ member, index }) => member ? member.name && `.${member.name}` : `[${index}]`);
  return `${root}${rootIndex > 0 ? `[${rootIndex}]` : ""}${path.join("")}`;
}

const QUESTIONS: Record<CoreKind, string> = {
  byte_off: "offset of",
  byte_sz: "size of",
  field_exists: "existence of",
  signed: "signedness of",
  lshift_u64: "left shift for",
  rshift_u64: "right shift for",
  local_type_id: "local id of",
  target_type_id: "kernel id of",
  type_exists: "existence of",
  type_size: "size of",
  enumval_exists: "existence of",
  enumval_value: "value of",
  type_matches: "match of",
  unknown: "use of",
};

/** A relocation in words, such as `offset of struct task_struct.pid`. Throws if the record is damaged. */
export function describeCoreAccess(record: BtfCoreRecord): string {
  return `${QUESTIONS[record.kind]} ${accessText(parseAccess(record))}`;
}
