// Names as people type them: `Node` finds `app::Node`, `vector<int>` finds `std::vector<int, std::allocator<int> >`,
// and `unsigned long` finds gcc's `long unsigned int`.
import { globExpression } from "./name_search.ts";
import { ObjscopeError } from "../bytes/error.ts";

const INTEGER_WORDS = /\b(?:(?:unsigned|signed|long|short|int|char|__int128)\b ?)+/g;
const HIDDEN_NAMESPACES = /\(anonymous namespace\)::|\b(?:__cxx11|__1|__ndk1|_V2)::/g;
const MOST_LISTED = 8;
const MOST_LISTED_LENGTH = 600;

/** One spelling for the many that compilers, demanglers and people have for a name. */
export function canonicalName(name: string): string {
  if (/^\w*$/.test(name) && name !== "unsigned" && name !== "signed") return name;
  return name.trim().replace(/\s+/g, " ").replace(HIDDEN_NAMESPACES, "").replace(/^::/, "")
    .replace(INTEGER_WORDS, (words) => `${integerName(words.trim().split(" "))} `)
    .replace(/ ?([^\w ]) ?/g, "$1")
    .replace(/(?<=^|[<,(])([\w: ]{1,200}) const\b/g, "const $1")
    .replace(/\b(\d+)[ul]{1,3}\b/gi, "$1").trim();
}

/** The namespaces that `canonicalName` drops. People leave them out, but they do tell two types apart. */
export function hiddenNamespacesOf(name: string): string {
  return name.match(HIDDEN_NAMESPACES)?.join("") ?? "";
}

function integerName(words: string[]): string {
  const width = words.filter((word) => !/^(unsigned|signed|int)$/.test(word)).join(" ") || "int";
  if (words.includes("unsigned")) return `unsigned ${width}`;
  return width === "char" && words.includes("signed") ? "signed char" : width;
}

/** The name without the arguments of any template in it. */
export function withoutArguments(name: string): string {
  if (!name.includes("<")) return name;
  let depth = 0;
  return name.replace(/->|[<>]|[^<>-]+|-/g, (part) => {
    if (part === "<" || part === ">") depth += part === "<" ? 1 : -1;
    return depth > 0 || part === ">" ? "" : part;
  });
}

/** `std::vector<shop::Item>` gives `std::vector<Item>`. */
function withBareArguments(name: string): string {
  return canonicalName(name).replace(/<.*/s, (list) => list.replace(/\b\w+::/g, ""));
}

/** What indexes file a name under: its last part, without template arguments. */
export function keyOf(name: string): string {
  const plain = withoutArguments(canonicalName(name));
  return plain.slice(plain.lastIndexOf(":") + 1);
}

/** A name as it was typed, to compare with the names that a file has. */
export class TypedName {
  readonly key: string;
  readonly #canonical: string;

  constructor(readonly text: string) {
    this.#canonical = canonicalName(text);
    this.key = keyOf(text);
  }

  is(name: string): boolean {
    return name === this.text || canonicalName(name) === this.#canonical;
  }

  /** Whether it is the name less some outer namespaces, or less some or all of its template arguments. */
  abbreviates(name: string): boolean {
    const typed = this.#canonical;
    const whole = canonicalName(name);
    const isGlobal = this.text.trimStart().startsWith("::");
    const endsWith = (text: string, end: string) => text === end || (!isGlobal && text.endsWith(`::${end}`));
    if (endsWith(whole, typed) || endsWith(withoutArguments(whole), typed)) return true;
    if (!typed.endsWith(">") || !endsWith(withoutArguments(whole), withoutArguments(typed))) return false;
    return whole.slice(whole.indexOf("<")).startsWith(`${typed.slice(typed.indexOf("<"), -1)},`);
  }

  /** Whether it abbreviates the name once the namespaces in both templates' arguments are dropped. */
  #abbreviatesArguments(name: string): boolean {
    return this.text.includes("<") &&
      new TypedName(withBareArguments(this.text)).abbreviates(withBareArguments(name)) &&
      (this.#canonical.match(/\w+::\w+/g) ?? []).every((part) => canonicalName(name).includes(part));
  }

  /**
   * The first candidate of exactly this name or else the one that it abbreviates. Throws `not-found`, with a
   * list, if it abbreviates several.
   */
  choose<T>(candidates: Iterable<T>, nameOf: (candidate: T) => string, path: string): T | undefined {
    const [near, far] = [new Map<string, T>(), new Map<string, T>()];
    for (const candidate of candidates) {
      const name = nameOf(candidate);
      if (this.is(name)) return candidate;
      if (this.abbreviates(name)) near.getOrInsert(canonicalName(name), candidate);
      else if (this.#abbreviatesArguments(name)) far.getOrInsert(canonicalName(name), candidate);
    }
    const loose = near.size > 0 ? near : far;
    if (loose.size <= 1) return loose.values().next().value;
    throw ambiguity(this.text, [...loose.values()].map(nameOf), path);
  }

  /** The keys that may have been meant: those that differ in case or by a letter, or that contain this one. */
  nearKeys(keys: Iterable<string>): string[] {
    const wanted = this.key.toLowerCase();
    const [close, containing] = [new Set<string>(), new Set<string>()];
    for (const key of keys) {
      const lower = key.toLowerCase();
      if (lower === wanted || (wanted.length > 3 && isOneEditApart(lower, wanted))) close.add(key);
      else if (wanted.length > 2 && lower.includes(wanted)) containing.add(key);
    }
    return [...close, ...[...containing].sort((a, b) => a.length - b.length)].slice(0, MOST_LISTED / 2);
  }
}

/** Whether one letter was changed, added or dropped, or two neighbours were swapped. */
function isOneEditApart(a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > 1) return false;
  let same = 0;
  while (same < a.length && a[same] === b[same]) same++;
  const isSwap = a[same] === b[same + 1] && a[same + 1] === b[same];
  return [[1, 1], [1, 0], [0, 1], ...isSwap ? [[2, 2]] : []].some(([left, right]) =>
    a.slice(same + left) === b.slice(same + right)
  );
}

export function ambiguity(typed: string, names: readonly string[], path: string): ObjscopeError {
  return new ObjscopeError("not-found", `"${typed}" is ambiguous: it may be ${listed(names)}`, { path });
}

/** A few of the names, for a message. Those of templates can run to thousands of characters, so fewer are given. */
export function listed(names: readonly string[]): string {
  const unique = [...new Set(names)];
  let length = 0;
  const shown = unique.slice(0, MOST_LISTED).filter((name, index) =>
    (length += name.length) <= MOST_LISTED_LENGTH || index < 2
  );
  return shown.join(", ") +
    (unique.length > shown.length ? `, and ${unique.length - shown.length} more` : "");
}

/** A test of whole names against a glob, a regular expression or a name as people type it. */
export function matcherOf(pattern: string | RegExp): (name: string) => boolean {
  if (pattern instanceof RegExp) return (name) => name.search(pattern) >= 0;
  if (typeof pattern !== "string") {
    throw new ObjscopeError(
      "usage",
      "Cannot search for that: expected a name, a glob or a regular expression",
    );
  }
  if (!isGlob(pattern)) {
    const typed = new TypedName(pattern);
    return (name) => name.includes(typed.key.split(" ").at(-1)!) && typed.abbreviates(name);
  }
  const glob = globExpression(pattern);
  return (name) => glob.test(name) || (name.includes("::") && glob.test(keyOf(name)));
}

/** A `*` inside a template's arguments, or after a space, belongs to a pointer type. */
export function isGlob(text: string): boolean {
  return /(?<![ *])[*?]|^\*/.test(withoutArguments(text)) || text.includes("<*");
}
