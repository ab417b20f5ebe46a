import { checkLimit } from "../bytes/limits.ts";
import { alignmentOf } from "../ctype/parts.ts";
import type { BaseClass, Member, Method } from "../ctype/records.ts";
import type { Type } from "../ctype/type.ts";
import { type Comparison, type Step, typeChange } from "./comparison.ts";

export function compareEnums(old: Type, now: Type, { note }: Comparison): void {
  if (old.size !== now.size) {
    note("layout-changed", true, `its size changed from ${old.size} to ${now.size} bytes`);
  }
  const values = new Map(now.enumerators().map(({ name, value }) => [name, value]));
  for (const { name, value } of old.enumerators()) {
    const after = values.get(name);
    if (after === undefined) note("enumerator-changed", true, `${name} (${value}) was removed`);
    else if (after !== value) note("enumerator-changed", true, `${name} changed from ${value} to ${after}`);
    values.delete(name);
  }
  for (const [name, value] of values) note("enumerator-added", false, `${name} (${value}) was added`);
}

/** Compares two structs, classes or unions. `from` is how they were reached. */
export function compareClasses(old: Type, now: Type, from: Step, comparison: Comparison): void {
  const breaks = (detail: string) => comparison.note("layout-changed", true, detail);
  if (old.size !== now.size) breaks(`its size changed from ${old.size} to ${now.size} bytes`);
  if (old.alignment !== now.alignment) {
    const [before, after] = [old, now].map((type) => alignmentOf(type, comparison.machine));
    if (before !== after) breaks(`its alignment changed from ${before} to ${after} bytes`);
  }
  compareBases(old, now, from, comparison);
  compareMembers(old, now, from, comparison);
  if (old.language !== "C") compareVirtualFunctions(old, now, from, comparison);
}

/** A base with no virtual function or virtual base in it. It only lends its members to the class. */
function isPlain({ type, isVirtual }: BaseClass, depth = 0): boolean {
  checkLimit("depth", depth, "the nesting of types", type.origin);
  return !isVirtual && type.resolved.kind !== "fwd" && !type.methods().some(({ isVirtual }) => isVirtual) &&
    type.bases().every((base) => isPlain(base, depth + 1));
}

const baseName = ({ type }: BaseClass) => type.resolved.name;

/** The plain bases that `other` does not have at the same place. Their members count as the class's own. */
function dissolvedBases(type: Type, other: Type): BaseClass[] {
  const isShared = (base: BaseClass) => other.bases().some((each) => baseName(each) === baseName(base));
  return type.bases().filter((base) => !isShared(base) && isPlain(base));
}

/** A base that has only another name is compared by its content. */
function compareBases(old: Type, now: Type, from: Step, { differ, note }: Comparison): void {
  const isNew = (base: BaseClass) => !old.bases().some((each) => baseName(each) === baseName(base));
  const unpaired = new Set(now.bases()).difference(new Set(dissolvedBases(now, old)));
  let hasMoved = false;
  for (const before of new Set(old.bases()).difference(new Set(dissolvedBases(old, now)))) {
    const after = now.bases().find((each) => baseName(each) === baseName(before)) ??
      [...unpaired].find((each) => isNew(each) && each.offset === before.offset);
    hasMoved ||= after?.offset !== before.offset;
    if (after && unpaired.delete(after)) {
      differ(before.type, after.type, { text: `base ${baseName(before)}`, from });
    }
  }
  const place = (base: BaseClass) =>
    `${baseName(base)} ${base.isVirtual ? "(virtual)" : `at ${base.offset}`}`;
  const [before, after] = [old, now].map((type) => type.bases().map(place).join(", ") || "none");
  const breaks = hasMoved || unpaired.size > 0 || old.size !== now.size;
  const isRenamed = !breaks && old.bases().length === now.bases().length;
  if (before !== after && !isRenamed) {
    note("layout-changed", breaks, `its bases changed from ${before} to ${after}`);
  }
}

/** The members of anonymous structs and unions, and of `bases`, count as the type's own, as in the source. */
function flatMembers(
  type: Type,
  bases: readonly BaseClass[],
  baseBits = 0,
  budget = { count: 0 },
  depth = 0,
): Member[] {
  checkLimit("depth", depth, "the nesting of types", type.origin);
  checkLimit("records", budget.count += type.members().length + 1, "the number of members", type.origin);
  const within = (inner: Type, bits: number) =>
    flatMembers(inner.resolved, inner.bases(), baseBits + bits, budget, depth + 1);
  const own = type.members().flatMap((member) => {
    // Each compiler describes the pointer to the virtual table in its own way. The functions are compared apart.
    if (member.name.startsWith("_vptr")) return [];
    return member.name
      ? [{ ...member, bitOffset: baseBits + member.bitOffset }]
      : within(member.type, member.bitOffset);
  });
  const names = new Set(own.map(({ name }) => name));
  const inherited = bases.flatMap((base) =>
    within(base.type, 8 * (base.offset ?? 0)).map((member) => {
      const isHidden = names.size === names.add(member.name).size;
      return isHidden ? { ...member, name: `${baseName(base)}::${member.name}` } : member;
    })
  );
  return [...inherited, ...own];
}

function placeOf({ bitOffset, bitSize }: Member): string {
  const byte = `offset ${Math.floor(bitOffset / 8)}`;
  return bitSize === null ? byte : `${byte}, bit ${bitOffset % 8}, width ${bitSize}`;
}

function compareMembers(old: Type, now: Type, from: Step, { differ, note }: Comparison): void {
  const oldMembers = flatMembers(old, dissolvedBases(old, now));
  const newMembers = new Map(
    flatMembers(now, dissolvedBases(now, old)).map((member) => [member.name, member]),
  );
  const added = new Set(newMembers.values());
  for (const { name } of oldMembers) added.delete(newMembers.get(name)!);
  const addedAt = Map.groupBy(added, placeOf);
  for (const before of oldMembers) {
    const { name, type } = before;
    const step = { text: old.name ? `${old.name}::${name}` : `member ${name}`, from };
    const after = newMembers.get(name);
    if (after) {
      if (placeOf(before) !== placeOf(after)) {
        note("layout-changed", true, `member ${name} moved from ${placeOf(before)} to ${placeOf(after)}`);
      }
      if (differ(type, after.type, step)) {
        note("layout-changed", true, `member ${name} ${typeChange(type, after.type)}`);
      }
      continue;
    }
    const renamed = addedAt.get(placeOf(before))?.find((each) =>
      added.has(each) && each.size === before.size && !differ(type, each.type, step)
    );
    if (renamed) note("member-renamed", false, `member ${name} is now called ${renamed.name}`);
    else note("layout-changed", true, `member ${name}, at ${placeOf(before)}, was removed`);
    added.delete(renamed!);
  }
  for (const member of added) {
    // A member in what was padding breaks too, since old callers leave those bytes unset. A new case of a union
    // only shares bytes that were in use.
    const isNewCase = old.size === now.size &&
      oldMembers.some(({ name, bitOffset }) =>
        bitOffset === member.bitOffset && newMembers.get(name)?.bitOffset === bitOffset
      );
    // An empty class has no bytes to set, as when it turns from a base into a [[no_unique_address]] member.
    const { resolved } = member.type;
    const isEmpty = old.size === now.size && resolved.kind === "struct" &&
      flatMembers(resolved, resolved.bases()).length === 0 && resolved.size === 1;
    note("layout-changed", !isNewCase && !isEmpty, `member ${member.name} was added at ${placeOf(member)}`);
  }
}

function compareVirtualFunctions(
  old: Type,
  now: Type,
  from: Step,
  { note, signatureDifferences }: Comparison,
): void {
  const keyOf = ({ name, linkageName }: Method) => name.startsWith("~") ? "~" : linkageName ?? name;
  const virtualsOf = (type: Type) =>
    new Map(type.methods().filter(({ isVirtual }) => isVirtual).map((method) => [keyOf(method), method]));
  const [before, after] = [virtualsOf(old), virtualsOf(now)];
  const title = ({ name, type }: Method) =>
    `virtual ${name}(${type.parameters().slice(1).map((each) => each.type).join(", ")})`;
  const slotOf = ({ slot }: Method) => slot === null ? "" : `, in slot ${slot},`;
  for (const [key, method] of before) {
    const same = after.get(key);
    if (!same) {
      note("vtable-changed", !isOverride(method, now), `${title(method)}${slotOf(method)} was removed`);
    } else if (method.slot !== same.slot && method.slot !== null && same.slot !== null) {
      note("vtable-changed", true, `${title(method)} moved from slot ${method.slot} to ${same.slot}`);
    }
    const step = { text: `${old.name}::${method.name}`, from };
    for (const detail of same ? signatureDifferences(method.type, same.type, step) : []) {
      note("vtable-changed", true, `${title(method)}: ${detail}`);
    }
  }
  for (const [key, method] of after) {
    if (!before.has(key)) {
      note("vtable-changed", !isOverride(method, old), `${title(method)}${slotOf(method)} was added`);
    }
  }
}

/** Whether the primary base has the function in the same slot, so that it takes no new one in `owner`'s table. */
function isOverride(method: Method, owner: Type): boolean {
  let type: Type | undefined = owner;
  for (let depth = 0; (type = type.bases().find(({ offset }) => offset === 0)?.type.resolved); depth++) {
    checkLimit("depth", depth, "the nesting of types", owner.origin);
    const isSame = ({ name, slot, isVirtual }: Method) =>
      isVirtual &&
      (method.name.startsWith("~") ? name.startsWith("~") : name === method.name && slot === method.slot);
    if (type.methods().some(isSame)) return true;
  }
  return false;
}
