import { checkLimit } from "../bytes/limits.ts";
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
    breaks(
      `its alignment changed from ${old.alignment ?? "the natural one"} to ${
        now.alignment ?? "the natural one"
      }`,
    );
  }
  compareBases(old, now, from, comparison);
  compareMembers(old, now, from, comparison);
  if (old.language !== "C") compareVirtualFunctions(old, now, from, comparison);
}

/** A base that has only another name is compared by its content. */
function compareBases(old: Type, now: Type, from: Step, { differ, note }: Comparison): void {
  const nameOf = ({ type }: BaseClass) => type.resolved.name;
  const isNew = (base: BaseClass) => !old.bases().some((each) => nameOf(each) === nameOf(base));
  const unpaired = new Set(now.bases());
  let hasMoved = false;
  for (const before of old.bases()) {
    const after = now.bases().find((each) => nameOf(each) === nameOf(before)) ??
      [...unpaired].find((each) => isNew(each) && each.offset === before.offset);
    hasMoved ||= after?.offset !== before.offset;
    if (after && unpaired.delete(after)) {
      differ(before.type, after.type, { text: `base ${nameOf(before)}`, from });
    }
  }
  if (!hasMoved && unpaired.size === 0) return;
  const listed = (type: Type) =>
    type.bases().map((base) => `${nameOf(base)} ${base.isVirtual ? "(virtual)" : `at ${base.offset}`}`).join(
      ", ",
    ) || "none";
  note("layout-changed", true, `its bases changed from ${listed(old)} to ${listed(now)}`);
}

/** The members of anonymous structs and unions count as the outer type's own, as they do in the source. */
function flatMembers(type: Type, baseBits = 0, budget = { count: 0 }, depth = 0): Member[] {
  checkLimit("depth", depth, "the nesting of types", type.origin);
  checkLimit("records", budget.count += type.members().length, "the number of members", type.origin);
  return type.members().flatMap((member) => {
    // Each compiler describes the pointer to the virtual table in its own way. The functions are compared apart.
    if (member.name.startsWith("_vptr")) return [];
    const bitOffset = baseBits + member.bitOffset;
    return member.name
      ? [{ ...member, bitOffset }]
      : flatMembers(member.type.resolved, bitOffset, budget, depth + 1);
  });
}

function placeOf({ bitOffset, bitSize }: Member): string {
  const byte = `offset ${Math.floor(bitOffset / 8)}`;
  return bitSize === null ? byte : `${byte}, bit ${bitOffset % 8}, width ${bitSize}`;
}

function compareMembers(old: Type, now: Type, from: Step, { differ, note }: Comparison): void {
  const oldMembers = flatMembers(old);
  const newMembers = new Map(flatMembers(now).map((member) => [member.name, member]));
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
    note("layout-changed", !isNewCase, `member ${member.name} was added at ${placeOf(member)}`);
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
