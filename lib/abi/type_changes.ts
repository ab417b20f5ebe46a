import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLimit } from "../bytes/limits.ts";
import { keyOf } from "../symbol/typed_name.ts";
import { checkDepth } from "../ctype/parts.ts";
import type { Type } from "../ctype/type.ts";
import { isPassedByAddress, takesThis } from "../dwarf/data/classes.ts";
import { type Comparison, type Step, typeChange } from "./comparison.ts";
import { compareClasses, compareEnums } from "./layout_changes.ts";
import type { AbiChange, AbiChangeKind, AbiExport } from "./records.ts";

const POINTERS = ["ptr", "ref", "rvalue_ref"];
const isEnum = ({ kind }: Type) => kind === "enum" || kind === "enum64";
const isClass = ({ kind }: Type) => kind === "struct" || kind === "union" || kind === "fwd";

const RESERVED_NAME = /\b(std::|_)[\w:]*/g;
const BUILT_IN_WORD =
  /\b(const|volatile|(un)?signed|void|bool|w?char\w*|short|int|long|float|double|true|false|\d\w*)\b/g;

/** Whether a class is the user's own, or a standard one such as `std::vector<Point>` that holds one of those. */
function namesOwnType(name: string): boolean {
  return /\w/.test(name.replace(/>::[\w:]+/g, ">").replace(RESERVED_NAME, "").replace(BUILT_IN_WORD, ""));
}

function isConstant(outer: Type): boolean {
  let type: Type | null = outer;
  for (let depth = 0; type && ["typedef", "array", "volatile"].includes(type.kind); type = type.target) {
    checkDepth(++depth, outer);
  }
  return type?.kind === "const";
}

/** A class that gains a destructor or a copy constructor is passed in another way, though its layout stays. */
function passingChange(old: Type, now: Type): string | undefined {
  const [was, is] = [old, now].map((type) => isPassedByAddress(type.resolved));
  if (was === is || was === undefined || is === undefined) return undefined;
  const [how, state] = is ? ["by address", "no longer"] : ["by value", "now"];
  return `is now passed ${how}, since ${now.resolved} is ${state} trivial to copy and destroy`;
}

/**
 * Compares the types of pairs of exports. Typedefs and qualifiers are looked through, since callers' code does
 * not depend on them. Structs and enums wait in a queue, so each is reported once, with a shortest path to it.
 */
export class TypeComparison {
  readonly changes: AbiChange[] = [];
  /** The C++ classes that were reached, and that a build only declares. */
  readonly undescribed = new Set<string>();
  readonly #queue: (readonly [old: Type, now: Type, step: Step])[] = [];
  /** Each unit has its own copy of a header's types, so pairs with a name are known by a key. */
  readonly #queuedKeys = new Set<string>();
  readonly #queuedNameless = new Map<Type, Set<Type>>();
  readonly #reported = new Set<string>();
  readonly #isPrivate: (type: Type) => boolean;
  #steps = 0;

  constructor(isPrivate: (type: Type) => boolean, readonly machine: string) {
    this.#isPrivate = isPrivate;
  }

  compareExport({ name, rawName }: AbiExport, old: Type, now: Type): void {
    const step = { text: name };
    if (old.kind === "func_proto" && now.kind === "func_proto") {
      const [hadThis, hasThis] = [old, now].map(takesThis);
      if (hadThis !== hasThis && rawName.startsWith("_Z")) {
        return this.#note(
          "signature-changed",
          name,
          true,
          hadThis ? "it became static" : "it is no longer static",
        );
      }
      for (const detail of this.#signatureDifferences(old, now, step, rawName.startsWith("_Z"))) {
        this.#note("signature-changed", name, true, detail);
      }
    } else if (this.#differ(old, now, step)) {
      this.#note("variable-changed", name, true, `its type ${typeChange(old, now)}`);
    } else if (isConstant(now) && !isConstant(old)) {
      this.#note("variable-changed", name, true, "it became const, so a caller that writes it may crash");
    }
  }

  /** Compares the next struct or enum that the exports have led to. False when none is left. */
  compareNext(index: number): boolean {
    if (index >= this.#queue.length) return false;
    checkInterrupt();
    const [old, now, step] = this.#queue[index];
    const name = old.name ? String(old) : `${old} at ${step.text}`;
    const comparison: Comparison = {
      machine: this.machine,
      differ: (before, after, next) => this.#differ(before, after, next),
      signatureDifferences: (before, after, next) => this.#signatureDifferences(before, after, next, true),
      note: (kind, breaks, detail) => this.#note(kind, name, breaks, detail, step),
    };
    if (isEnum(old)) compareEnums(old, now, comparison);
    else compareClasses(old, now, step, comparison);
    return true;
  }

  #note(kind: AbiChangeKind, name: string, breaks: boolean, detail: string, last?: Step): void {
    if (this.#reported.size === this.#reported.add(`${name}\n${detail}`).size) return;
    const path = [];
    for (let step = last; step; step = step.from) path.push(step.text);
    this.changes.push({ kind, name, breaks, detail, path: path.reverse() });
  }

  /** `isMangled` says that both have one C++ name, which already vouches for the number of their parameters. */
  #signatureDifferences(old: Type, now: Type, from: Step, isMangled: boolean, depth = 0): string[] {
    const count = Math.min(old.parameters().length, now.parameters().length);
    // Some descriptions of a constructor or destructor have gcc's hidden parameters after `this`.
    const [before, after] = [old, now].map((each) => each.parameters()).map((list) =>
      isMangled ? list.toSpliced(Math.min(1, count), list.length - count) : list
    );
    const listed = (list: typeof before) =>
      `(${list.map(({ type }) => type.kind === "void" ? "..." : type).join(", ")})`;
    const differences = before.length !== after.length
      ? [`its parameters changed from ${listed(before)} to ${listed(after)}`]
      : before.flatMap(({ name, type }, index) => {
        const text = name === "this" ? name : `parameter ${name || index + 1}`;
        const isChanged = this.#differ(type, after[index].type, { text, from }, depth);
        const change = isChanged
          ? typeChange(type, after[index].type)
          : passingChange(type, after[index].type);
        return change ? [`${text} ${change}`] : [];
      });
    const isChanged = this.#differ(old.target!, now.target!, { text: "result", from }, depth);
    const change = (isChanged ? typeChange : passingChange)(old.target!, now.target!);
    return change ? [...differences, `its result ${change}`] : differences;
  }

  #differ(oldGiven: Type, newGiven: Type, step: Step, depth = 0, isPointee = false): boolean {
    const place = { path: oldGiven.origin.path };
    checkLimit("depth", depth, "the nesting of types", place);
    checkLimit("abiTypePairs", ++this.#steps, "the number of pairs of types to compare", place);
    const [old, now] = [oldGiven.resolved, newGiven.resolved];
    if (isClass(old) && isClass(now) || isEnum(old) && isEnum(now)) {
      if (old.kind === "fwd" || now.kind === "fwd") {
        // Compilers describe a class only beside its virtual table, so in C++ a declaration need not be opaque.
        if (old.language === "C++" && namesOwnType(old.name)) this.undescribed.add(old.name);
        // Without both definitions, only its name tells one opaque type from another.
        return old.name !== now.name && (!oldGiven.name || oldGiven.name !== newGiven.name) &&
          keyOf(old.name) !== keyOf(now.name);
      }
      if (!(isPointee && isClass(old) && this.#isPrivate(old))) this.#enqueue(old, now, step);
      return false;
    }
    if (POINTERS.includes(old.kind) && POINTERS.includes(now.kind)) {
      const isUntyped = [old, now].some(({ target }) => target!.resolved.kind === "void");
      return !isUntyped && this.#differ(old.target!, now.target!, step, depth + 1, true);
    }
    if (isEnum(old) && now.kind === "int" || old.kind === "int" && isEnum(now)) return old.size !== now.size;
    if (old.kind !== now.kind) return true;
    if (old.kind === "func_proto") {
      return this.#signatureDifferences(old, now, step, false, depth + 1).length > 0;
    }
    if (old.kind === "array" || old.kind === "member_ptr") {
      return this.#differ(old.target!, now.target!, step, depth + 1) || old.length !== now.length;
    }
    return old.size !== now.size || old.isSigned !== now.isSigned ||
      this.#formatOf(old) !== this.#formatOf(now);
  }

  /** What tells scalars of one size apart. */
  #formatOf({ encoding, name, size }: Type): string {
    if (encoding !== "float") return encoding === "bool" || encoding === "complex" ? encoding : "";
    const isX87 = ["EM_X86_64", "EM_386"].includes(this.machine) && size! > 8 && !name.endsWith("128");
    return isX87 ? "x87" : name.includes("bf16") ? "bfloat" : "IEEE";
  }

  #enqueue(old: Type, now: Type, step: Step): void {
    if (old.name) {
      // C allows different structs of one name in different units.
      const key = [old, now].map(({ name, size, declaredAt }) => `${name} ${size} ${declaredAt?.line}`).join(
        "\n",
      );
      if (this.#queuedKeys.size === this.#queuedKeys.add(key).size) return;
    } else {
      const partners = this.#queuedNameless.get(old) ?? new Set();
      if (partners.has(now)) return;
      this.#queuedNameless.set(old, partners.add(now));
    }
    this.#queue.push([old, now, step]);
  }
}
