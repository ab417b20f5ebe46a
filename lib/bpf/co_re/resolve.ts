import type { Btf } from "../../btf/btf.ts";
import { keyword } from "../../btf/type_parts.ts";
import type { BtfCoreRecord } from "../../btf/ext.ts";
import { storeOf, tableOf } from "../../btf/store.ts";
import type { BtfType } from "../../btf/type.ts";
import { isDamage } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { type CoreAccess, parseAccess, subjectOf } from "./access.ts";
import { holdsIndex, matchAccess } from "./match.ts";
import { essentialName, familyOf, sameName } from "./types.ts";
import { answerOf, bitOffsetOf, type CoreAnswer } from "./value.ts";

/**
 * What becomes of a CO-RE relocation.
 * - `resolved`: the kernel has what is accessed.
 * - `absent`: it does not, and the question, such as whether it exists, is answered with 0.
 * - `poisoned`: it does not, so the program loads only if the instruction cannot be reached.
 * - `ambiguous`: the kernel's types of that name disagree. The loader refuses the object.
 * - `invalid`: the record or its instruction is unusable. The loader refuses the object.
 */
export type CoreOutcome = "resolved" | "absent" | "poisoned" | "ambiguous" | "invalid";

export interface CoreResult {
  readonly outcome: CoreOutcome;
  /** Null when it is resolved. */
  readonly reason: string | null;
  /** The answers of the object's types and of the kernel's; both are there if resolved or absent. */
  readonly local?: CoreAnswer;
  readonly target?: CoreAnswer;
}

/**
 * Resolves all of an object's relocations against a kernel. As in libbpf, modules are searched only for types
 * that the kernel itself lacks.
 */
export function resolveCore(
  object: Btf,
  kernel: Btf,
  modules: readonly Btf[] = [],
): Map<BtfCoreRecord, CoreResult> {
  const candidates = new Map<BtfType, readonly BtfType[]>();

  function resolve(record: BtfCoreRecord): CoreResult {
    const { kind, type: root } = record;
    const access = checkedAccess(record);
    const local = answerOf(access, kind, object.byteOrder);
    if (kind === "local_type_id") return { outcome: "resolved", reason: null, local, target: local };
    if (root.name === "") return { outcome: "invalid", reason: `${root} has no name to find it by` };

    if (!candidates.has(root)) {
      const own = namesakes(root, kernel);
      candidates.set(root, own.length > 0 ? own : modules.flatMap((module) => namesakes(root, module)));
    }
    const tried = candidates.get(root)!.map((candidate) => matchAccess(access, kind, candidate));
    const matches = tried.filter((match) => typeof match !== "string");
    if (matches.length === 0) {
      const reason = tried[0] as string ?? `the kernel has no ${keyword(root)} ${essentialName(root.name)}`;
      const hasAnswer = subjectOf(kind) === "type" || kind.endsWith("_exists");
      if (!hasAnswer) return { outcome: "poisoned", reason };
      return { outcome: "absent", reason, local, target: { value: 0n, isExact: true } };
    }
    // A namesake that lacks one member is not the type that was meant, so later accesses pass it over.
    candidates.set(root, matches.map((match) => match.root));

    const answers = matches.map((match) => answerOf(match, kind, object.byteOrder));
    const place = (match: CoreAccess) => subjectOf(kind) === "field" ? bitOffsetOf(match) : 0;
    const other = matches.findIndex((match, index) =>
      answers[index].value !== answers[0].value || place(match) !== place(matches[0])
    );
    if (other < 0) return { outcome: "resolved", reason: null, local, target: answers[0] };
    const ids = `types ${matches[0].root.id} and ${matches[other].root.id}`;
    return {
      outcome: "ambiguous",
      reason: `the kernel has more than one ${matches[0].root}, and they differ (${ids})`,
    };
  }

  return new Map(
    object.ext().relocations.map((record) => {
      checkInterrupt();
      try {
        return [record, resolve(record)];
      } catch (error) {
        if (!isDamage(error)) throw error;
        return [record, { outcome: "invalid", reason: error.message }];
      }
    }),
  );
}

function checkedAccess(record: BtfCoreRecord): CoreAccess {
  const access = parseAccess(record);
  const { steps } = access;
  for (const [position, { owner, member, index }] of steps.entries()) {
    if (member || holdsIndex(owner, index, steps[position - 1])) continue;
    tableOf(owner.btf).fail(`the object's own ${owner} has no element ${index}`);
  }
  // An anonymous member cannot be looked up, so an access that ends in one stands for what holds it.
  return { ...access, steps: steps.slice(0, steps.findLastIndex(({ member }) => member?.name !== "") + 1) };
}

/** The types of the same kind and name, flavours aside. A function of that name is not among them. */
function namesakes(local: BtfType, btf: Btf): BtfType[] {
  const kinds = familyOf(local) === "enum" ? ["enum", "enum64"] as const : [local.kind];
  return kinds.flatMap((kind) => storeOf(btf).near(local.name, kind)).filter((type) => sameName(local, type));
}
