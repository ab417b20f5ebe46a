import type { CoreKind } from "../../btf/ext.ts";
import { tableOf } from "../../btf/store.ts";
import { HEAD_WORDS, isComposite } from "../../btf/table/kinds.ts";
import type { BtfType } from "../../btf/type.ts";
import { memberAt } from "../../btf/type_parts.ts";
import { memberNamed } from "../../ctype/parts.ts";
import { encodeText } from "../../bytes/text.ts";
import { type AccessStep, type CoreAccess, subjectOf } from "./access.ts";
import { fieldsAreCompatible, sameName, typesAreCompatible, typesMatch } from "./types.ts";

const NO_NAME = new Uint8Array(1);

/** The same access within one of the kernel's types, or the reason why there is none. */
export function matchAccess(local: CoreAccess, kind: CoreKind, root: BtfType): CoreAccess | string {
  const subject = subjectOf(kind);
  if (subject === "field") return matchField(local, root);
  if (subject === "enum") {
    const wanted = local.enumerator!;
    const rootIndex = root.enumerators().findIndex((each) => sameName(wanted, each));
    const enumerator = root.enumerators()[rootIndex];
    return enumerator ? { root, rootIndex, steps: [], enumerator } : `${root} has no value ${wanted.name}`;
  }
  const agree = kind === "type_matches" ? typesMatch : typesAreCompatible;
  return agree(local.root, root)
    ? { root, rootIndex: 0, steps: [] }
    : `the kernel's ${root} differs from the object's`;
}

/** Members are found by name, so anonymous structs and unions may differ freely between the two sides. */
function matchField(local: CoreAccess, root: BtfType): CoreAccess | string {
  const steps: AccessStep[] = [];
  let current = root;
  for (const { member, index } of local.steps) {
    const owner = current.resolved;
    if (!member) {
      if (owner.kind !== "array") return `${current} is no array`;
      if (!holdsIndex(owner, index, steps.at(-1))) return `${owner} has no element ${index}`;
      steps.push({ owner, index });
      current = owner.target!;
    } else if (member.name !== "") {
      const way = findMember(owner, encodeText(`${member.name}\0`), member.type, new Set());
      if (!way) return missingMember(current, member.name, member.type);
      steps.push(...way);
      current = way.at(-1)!.member!.type;
    }
  }
  return { root, rootIndex: local.rootIndex, steps };
}

/** A flexible array, the last member of its struct, has any number of elements. */
export function holdsIndex(array: BtfType, index: number, before: AccessStep | undefined): boolean {
  const isLastMember = before?.member !== undefined && before.index === before.owner.members().length - 1;
  return index < array.length! || (array.length === 0 && isLastMember);
}

/** `name` is in bytes, with its NUL: decoding each name of a kernel's struct would cost more than the search. */
function findMember(
  owner: BtfType,
  name: Uint8Array,
  localType: BtfType,
  seen: Set<BtfType>,
  depth = 0,
): AccessStep[] | undefined {
  const { id } = owner;
  const table = tableOf(owner.btf);
  if (seen.has(owner) || !isComposite(table.kind(id))) return undefined;
  seen.add(owner);
  table.checkDepth(depth, id);
  for (let index = 0, count = table.count(id); index < count; index++) {
    const nameOffset = table.word(id, HEAD_WORDS + index * 3);
    const isAnonymous = table.startsWith(nameOffset, NO_NAME);
    if (!isAnonymous && !table.startsWith(nameOffset, name)) continue;
    const member = memberAt(owner, index);
    if (!isAnonymous) {
      return fieldsAreCompatible(localType, member.type) ? [{ owner, member, index }] : undefined;
    }
    const rest = findMember(member.type.resolved, name, localType, seen, depth + 1);
    if (rest) return [{ owner, member, index }, ...rest];
  }
}

function missingMember(owner: BtfType, name: string, localType: BtfType): string {
  const unlike = memberNamed(owner, name);
  if (unlike) return `${owner}.${name} is ${unlike.type} in the kernel, but ${localType} in the object`;
  // The kernel's usual way to retire a member is to put underscores before its name.
  const bare = name.replace(/^_+/, "");
  const renamed = [bare, `_${bare}`, `__${bare}`].find((other) => other !== "" && memberNamed(owner, other));
  return `${owner} has no member ${name}${renamed ? ` (it has ${renamed})` : ""}`;
}
