import { ObjscopeError } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { demangle } from "../demangle/demangle.ts";
import type { SymbolList } from "./symbol_list.ts";

const MANGLED = /^_[ZR]/;
/** Words of a demangled name that the mangled one may hold as an abbreviation. */
const ABBREVIATED = /operator|\b(std|allocator|(basic_)?(string|[io]+stream))$/;

/** Whether every symbol of this name, mangled or not, contains those same bytes in the string table. */
export function isPlainWord(pattern: string | RegExp): pattern is string {
  return typeof pattern === "string" && /^\w+$/.test(pattern) && !ABBREVIATED.test(pattern);
}

/** Matches the names that hold a word. Unlike any other expression, it needs no name demangled. */
export class WordPattern extends RegExp {
  constructor(readonly word: string) {
    super(word);
  }
}

/** Marks each offset of a string table at which a name starts that holds the word. Names may share tails. */
export function offsetsHolding(table: Uint8Array, word: string): Uint8Array {
  const marks = new Uint8Array(table.length);
  // The scan stops at each occurrence of one letter, and a mangled name's first letter is among the commonest.
  const anchor = rarestPosition(table, word);
  const letter = word.charCodeAt(anchor);
  for (let hit = table.indexOf(letter, anchor); hit >= 0; hit = table.indexOf(letter, hit + 1)) {
    const at = hit - anchor;
    let length = 0;
    while (length < word.length && table[at + length] === word.charCodeAt(length)) length++;
    if (length < word.length) continue;
    for (let start = at; table[start] && !marks[start]; start--) marks[start] = 1;
  }
  return marks;
}

/** The position in `word` of the letter that a sample of the table has least often. */
function rarestPosition(table: Uint8Array, word: string): number {
  const counts = new Uint32Array(256);
  for (let at = 0, step = (table.length >> 12) + 1; at < table.length; at += step) counts[table[at]]++;
  const countAt = (position: number) => counts[word.charCodeAt(position)];
  let rarest = 0;
  for (let position = 1; position < word.length; position++) {
    if (countAt(position) < countAt(rarest)) rarest = position;
  }
  return rarest;
}

/** Finds the rows of a symbol list by name, in either spelling. */
export class NameSearch {
  readonly #list: SymbolList;
  readonly #rowsByName = new Map<string, number[]>();
  readonly #mangled: string[] = [];
  readonly #demangled = new Map<string, string>();

  /** With `rows`, only those are searched. */
  constructor(list: SymbolList, rows?: readonly number[]) {
    this.#list = list;
    for (let index = 0; index < (rows?.length ?? list.count); index++) {
      if (index % 4096 === 0) checkInterrupt();
      const row = rows ? rows[index] : index;
      const { text } = list.name(row);
      const alike = this.#rowsByName.get(text);
      if (alike) alike.push(row);
      else this.#rowsByName.set(text, [row]);
      if (!alike && MANGLED.test(text)) this.#mangled.push(text);
    }
  }

  /** A string is a name first, since C++ names hold `*` and `[`, and a glob only when no symbol has it. */
  rows(pattern: string | RegExp): number[] {
    if (typeof pattern !== "string") return this.#matching(pattern);
    const exact = this.#named(pattern);
    if (exact.length > 0) return exact;
    const [, name, version] = /^([^@]+)@@?(.+)$/.exec(pattern) ?? [];
    if (name) {
      const versioned = this.#named(name).filter((row) => this.#list.name(row).version === version);
      if (versioned.length > 0) return versioned;
    }
    return /[*?[]/.test(pattern) ? this.#matching(globExpression(pattern)) : [];
  }

  #named(wanted: string): number[] {
    const own = this.#rowsByName.get(wanted) ?? [];
    if (MANGLED.test(wanted)) return own;
    // Demangling every name of a large library takes a second, so only those with the right word are tried.
    const stem = wanted.replace(/[(<[].*/s, "");
    const word = ABBREVIATED.test(stem) ? "" : /\w*$/.exec(stem)![0];
    const compact = withoutSpaces(wanted);
    const matches = this.#mangled.filter((name) =>
      name.includes(word) && spellings(this.#readable(name)).includes(compact)
    );
    return own.concat(matches.flatMap((name) => this.#rowsByName.get(name)!));
  }

  #matching(expression: RegExp): number[] {
    const matches = (text: string) => text.search(expression) >= 0;
    const isInRawName = expression instanceof WordPattern && isPlainWord(expression.word);
    const found: number[][] = [];
    for (const [name, rows] of this.#rowsByName) {
      if (matches(name) || (!isInRawName && MANGLED.test(name) && matches(this.#readable(name)))) {
        found.push(rows);
      }
    }
    return found.flat();
  }

  #readable(name: string): string {
    checkInterrupt();
    let text = this.#demangled.get(name);
    if (text === undefined) this.#demangled.set(name, text = demangle(name));
    return text;
  }
}

function withoutSpaces(text: string): string {
  return text.replace(/\s+/g, "");
}

/** What people type for a demangled name: all of it, or less its hash, parameters, return type or ABI tags. */
function spellings(name: string): string[] {
  const untagged = name.replace(/\[abi:\w+\]|::h[0-9a-f]{16}$/g, "");
  const called = withoutGroup(untagged.replace(/\)( const| volatile| &&?)+$/, ")"), "(", ")");
  const bare = withoutGroup(called, "<", ">");
  // Only a template's name comes after a return type.
  const returned = bare === called ? 0 : lastWordStart(bare);
  return [name, untagged, called, called.slice(returned), bare.slice(returned)].map(withoutSpaces);
}

/** Drops the bracketed group that ends the text, if there is one. */
export function withoutGroup(text: string, open: string, close: string): string {
  if (!text.endsWith(close)) return text;
  for (let at = text.length - 1, depth = 0; at > 0; at--) {
    if (text[at] === close) depth++;
    else if (text[at] === open && --depth === 0) return text.slice(0, at).trimEnd();
  }
  return text;
}

/** Where a name starts after its return type. */
export function lastWordStart(text: string): number {
  for (let at = text.length - 1, depth = 0; at > 0; at--) {
    if (">)".includes(text[at])) depth++;
    else if ("<(".includes(text[at])) depth--;
    else if (text[at] === " " && depth === 0) return at + 1;
  }
  return 0;
}

export function globExpression(glob: string): RegExp {
  const source = glob.replace(/\*+|\[[!^]?[^\][\\]+\]|[^\w]/g, (part) => {
    if (part[0] === "*") return ".*";
    return part === "?" ? "." : part.length > 1 ? part.replace("[!", "[^") : `\\${part}`;
  });
  try {
    return new RegExp(`^${source}$`, "s");
  } catch {
    throw new ObjscopeError("usage", `Cannot search for "${glob}": a range in its brackets is out of order`);
  }
}
