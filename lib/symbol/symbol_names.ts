// Which symbols a typed name stands for. Every command that takes a function's name comes here. A symbol's name is
// first reduced to a path like a type's, so that `TypedName` has the only rule for what may be left out.
import { ObjscopeError } from "../bytes/error.ts";
import { LIMITS } from "../bytes/limits.ts";
import { demangle } from "../demangle/demangle.ts";
import { stableName } from "../demangle/stable_name.ts";
import { globExpression, lastWordStart, withoutGroup, WordPattern } from "./name_search.ts";
import { ambiguity, canonicalName, isGlob, listed, TypedName, withoutArguments } from "./typed_name.ts";

const OPERATOR = /\boperator(?: ?(?:\(\)|\[\]|<=>|->\*?|<<=?|>>=?|[<>]=?|[-+*/%^&|~!=,]{1,2})| (?=\w)[^(]+)/g;
const QUALIFIERS = /\)((?: ?(?:const|volatile|&&?)){1,3})$/;
/** The function's own name inside what the kernel calls a BPF program, and V8 and Python a compiled function. */
const WRAPPED = /^(?:bpf_prog_(?:[0-9a-f]{16}_)?|(?:JS|LazyCompile|Function):[*~^+']*|py::)([^ :]+)/;
/** Such as `vtable for app::Node` and `virtual thunk to walk()`, which are not what they name. */
const SPECIAL = /^[\w -]+ (?:for|to) /;
/** Rust's `<Type as Trait>::` and `<Type>::`. */
const IMPLEMENTATION = /^<(.+?)(?: as .+)?>::(?!<)/;

interface Parts {
  /** Such as `app::Tree<int>::walk`. Go's and Java's dots are `::` too, and an operator is one word. */
  readonly path: string;
  /** Without namespaces. Undefined if the name has no parameter list. */
  readonly parameters: string | undefined;
  readonly qualifiers: string;
}

function partsOf(name: string): Parts {
  const whole = stableName(name).replace(/\[abi:\w+\]/g, "").replaceAll("(anonymous namespace)::", "")
    .replace(OPERATOR, (operator) => operator.replaceAll(" ", "").replace(/\W/g, asWord));
  const called = whole.replace(QUALIFIERS, ")");
  const declared = withoutGroup(called, "(", ")").replace(/ (?=<)/g, "");
  const mayHaveReturnType = /[>)]$/.test(called) && !SPECIAL.test(called);
  const path = WRAPPED.exec(whole)?.[1] ?? declared.slice(mayHaveReturnType ? lastWordStart(declared) : 0);
  const parameters = called.slice(withoutGroup(called, "(", ")").length);
  return {
    path: path.replace(IMPLEMENTATION, "$1::").replaceAll("::<", "<")
      .replace(/\(\*(\w[^()]*)\)\./, "$1.").replace(/\[(.*)\]/, "<$1>").replace(/[./](?=[a-z_])/gi, "::"),
    parameters: parameters ? canonicalName(parameters).replace(/\b\w+::/g, "") : undefined,
    qualifiers: whole.slice(called.length).replaceAll(" ", ""),
  };
}

const asWord = (mark: string) => `_${mark.charCodeAt(0)}`;
const compact = (text: string) => text.replace(/\s+/g, "");

/** The name of a function or of another symbol, as it was typed. It may be mangled, or a glob. */
export class TypedSymbol {
  readonly #readable: string;
  readonly #parts: Parts;
  readonly #path: TypedName;
  readonly #glob: RegExp | undefined;
  /** A word that every fitting name has. */
  readonly #word: string;

  constructor(readonly text: string) {
    this.#readable = demangle(text.trim().slice(0, LIMITS.typedNameLength));
    this.#parts = partsOf(this.#readable);
    const { path } = this.#parts;
    this.#path = new TypedName(path);
    this.#glob = isGlob(path) ? globExpression(path) : undefined;
    const words = this.#path.key.replace(/^operator.*/, "operator").match(/\w+/g);
    this.#word = words?.reduce((longest, word) => word.length > longest.length ? word : longest) ?? "";
  }

  /** For `findSymbols`: it matches every name that may fit. */
  get candidates(): RegExp {
    return new WordPattern(this.#word);
  }

  /**
   * The candidates that the name fits: `walk` fits `long walk<long>(long)` and `walk.isra.0`, and failing those
   * `app::walk` and `main.walk`. They may be of several scopes; `isAmbiguous` tells.
   */
  fitting<T>(candidates: Iterable<T>, nameOf: (candidate: T) => string): T[] {
    const [exact, whole, abbreviated]: T[][] = [[], [], []];
    // Taking a name apart is slow, and a short word is inside most names.
    const word = new RegExp(this.#glob || !this.#word ? this.#word : `(?<![a-z])${this.#word}(?![a-z])`);
    for (const candidate of candidates) {
      const name = demangle(nameOf(candidate));
      if (!word.test(name)) continue;
      if (compact(name) === compact(this.#readable)) exact.push(candidate);
      const parts = partsOf(name);
      if (!this.#fits(parts)) continue;
      (this.#glob || scopeOf(parts) === scopeOf(this.#parts) ? whole : abbreviated).push(candidate);
    }
    // `walk` also stands for its clones, but `walk.isra.0` only for itself.
    const isPlain = /^[\w:]+$/.test(this.text) && stableName(this.#readable) === this.text;
    return exact.length > 0 && !isPlain ? exact : whole.length > 0 ? whole : abbreviated;
  }

  /** Whether fitting names are of several scopes. Overloads and the instances of a template are of one. */
  isAmbiguous(names: readonly string[]): boolean {
    return !this.#glob && new Set(names.map((name) => scopeOf(partsOf(demangle(name))))).size > 1;
  }

  /** The fitting candidates. Throws `not-found`, with a list, if they are of several scopes. */
  choose<T>(candidates: Iterable<T>, nameOf: (candidate: T) => string, path: string): T[] {
    const found = this.fitting(candidates, nameOf);
    const names = found.map(nameOf);
    if (this.isAmbiguous(names)) throw ambiguity(this.text, names.map(stableName), path);
    return found;
  }

  /** For `findSymbols`: it matches every name that `near` may return. */
  get nearCandidates(): RegExp {
    const word = this.#word.slice(0, 64);
    const edits = Array.from(
      { length: word.length > 3 ? word.length : 0 },
      (_, at) => `\\b${word.slice(0, at)}\\w{0,3}${word.slice(at + 2)}\\b`,
    );
    return new RegExp([word || "^$", ...edits].join("|"), "i");
  }

  /** The names that may have been meant, the closest first. */
  near(names: Iterable<string>): string[] {
    const pattern = this.nearCandidates;
    const byKey = Map.groupBy(
      new Set(Iterator.from(names).filter((name) => pattern.test(name)).map(stableName)),
      (name) => new TypedName(partsOf(name).path).key,
    );
    return this.#path.nearKeys(byKey.keys()).flatMap((key) => byKey.get(key)!)
      .filter((name) => name !== this.text);
  }

  /** The error that starts with `cause`, and goes on with the near matches or, without any, with `otherwise`. */
  notFound(cause: string, names: Iterable<string>, path: string, otherwise = ""): ObjscopeError {
    const near = this.near(names);
    const hint = near.length > 0 ? `near matches: ${listed(near)}` : otherwise;
    return new ObjscopeError("not-found", hint ? `${cause}; ${hint}` : cause, { path });
  }

  #fits({ path, parameters, qualifiers }: Parts): boolean {
    const typed = this.#parts;
    if (typed.parameters !== undefined && typed.parameters !== (parameters ?? "()")) return false;
    if (typed.qualifiers && typed.qualifiers !== qualifiers) return false;
    if (SPECIAL.test(path) !== SPECIAL.test(typed.path)) return false;
    if (!this.#glob) return this.#path.key !== "" && this.#path.abbreviates(path);
    const steps = withoutArguments(path).split("::");
    return steps.some((_, first) => this.#glob!.test(steps.slice(first).join("::")));
  }
}

function scopeOf({ path }: Parts): string {
  return withoutArguments(canonicalName(path));
}

/** Options of `findSymbols` and `findSymbol`. */
export interface SymbolSearchOptions {
  /** A name must have all its namespaces and any compiler's suffix, so `walk` does not find `app::walk`. */
  readonly exact?: boolean;
}

/** For a name that comes from a file or from the library itself, and not from a person. */
export const EXACT = { exact: true } as const;

/**
 * The names of a binary's or a space's symbols that are near to one that was not found, the closest first. They
 * differ from it by a letter, in case or in scope, or they contain it.
 *
 * @example
 * nearSymbolNames(openProcess(Deno.pid), "maloc")
 */
export function nearSymbolNames(
  target: { findSymbols(pattern: RegExp): readonly { readonly name: string }[] },
  name: string,
): string[] {
  const typed = new TypedSymbol(String(name));
  return typed.near(target.findSymbols(typed.nearCandidates).map((symbol) => symbol.name));
}

interface Named {
  readonly name: string;
}

/** The symbols that `search` has for a pattern or, if it has none, those that the pattern abbreviates. */
export function symbolsAsTyped<T extends Named>(
  pattern: string | RegExp,
  search: (pattern: string | RegExp) => T[],
): T[] {
  const exact = search(pattern);
  if (exact.length > 0 || typeof pattern !== "string") return exact;
  const typed = new TypedSymbol(pattern);
  return typed.fitting(search(typed.candidates), ({ name }) => name);
}

/** The first of `symbolsAsTyped`, unless the pattern abbreviates names of several scopes. */
export function symbolAsTyped<T extends Named>(
  pattern: string | RegExp,
  search: (pattern: string | RegExp) => T[],
): T | undefined {
  const [exact] = search(pattern);
  if (exact || typeof pattern !== "string") return exact;
  const found = symbolsAsTyped(pattern, search);
  return new TypedSymbol(pattern).isAmbiguous(found.map(({ name }) => name)) ? undefined : found[0];
}
