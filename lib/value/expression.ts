// Paths to values, in C's syntax: members, indexes, `*`, `&` and casts. There is no arithmetic, and nothing is
// called: scripts have JavaScript for that.
import { ObjscopeError } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import { Cell } from "./cell.ts";
import { wholeObject } from "./dynamic.ts";
import { addressOf, cast, inward, item, member, refuse, unwrapped } from "./navigate.ts";
import type { ValueScope } from "./scope.ts";

const WORD = /[\p{L}\p{N}_$]+/uy;
const NUMBER = /-?(?:0x[\da-f]+|\d+)(?![\w$])/iy;
const STRING = /"(?:[^"\\]|\\.)*"/y;
/** What may come before a name: a binary as in `libc.so.6!`, or a source file as in `'main.c'::`. */
const QUALIFIER = /(?:[\w./+-]+!)?(?:'[^']+'::|[\w/+-]+\.(?:c|cc|cpp|cxx|h|hpp|rs)::)?(?:::)?/y;

export function dereference(outer: Cell): Cell {
  if (outer.type.resolved.kind === "array") return outer.element(0);
  const cell = outer.type.resolved.kind.endsWith("ref") ? outer.target() : outer;
  const target = inward(cell) ?? (cell === outer ? undefined : cell);
  return target ? wholeObject(target) : refuse(cell, `Cannot dereference a ${cell.type}: it is no pointer`);
}

class Parser {
  #at = 0;
  #depth = 0;

  constructor(readonly text: string, readonly scope: ValueScope, readonly variable: (name: string) => Cell) {
    if (typeof text !== "string") {
      throw new ObjscopeError("usage", "Cannot follow that: expected a path as a string");
    }
    checkLimit("typedNameLength", text.length, "the length of a path");
  }

  whole(start?: Cell): Cell {
    const isBare = start && !/^\s*(\.|->|\[|$)/.test(this.text);
    const cell = start ? this.#steps(isBare ? member(start, this.#memberName()) : start) : this.#unary();
    return this.#take("") && this.#at === this.text.length ? cell : this.#fail("., -> or [");
  }

  #unary(): Cell {
    checkLimit("depth", ++this.#depth, "the nesting of a path");
    if (this.#take("*")) return dereference(this.#unary());
    if (this.#take("&")) return addressOf(this.#unary());
    if (this.text.startsWith("(anonymous namespace)", this.#at) || !this.#take("(")) {
      return this.#steps(this.#primary());
    }
    const close = this.#closing("(", ")", this.#at);
    // Only a cast is followed by the start of another value.
    if (/^\s*([\p{L}\p{N}_$*&(':]|-\d)/u.test(this.text.slice(close + 1))) {
      const type = this.scope.types.type(this.text.slice(this.#at, close));
      this.#at = close + 1;
      return cast(this.#unary(), type);
    }
    const inner = this.#unary();
    return this.#take(")") ? this.#steps(inner) : this.#fail(")");
  }

  #primary(): Cell {
    const number = this.#match(NUMBER);
    if (number) {
      const value = number.startsWith("-") ? -BigInt(number.slice(1)) : BigInt(number);
      if (value >= 2n ** 64n || value < -(2n ** 63n)) this.#fail("a number of at most 64 bits");
      return Cell.ofInteger(
        this.scope.types.type(value < 0n ? "long long" : "unsigned long long"),
        value,
        this.scope,
      );
    }
    const start = this.#at;
    this.#match(QUALIFIER);
    do {
      if (!this.#take("(anonymous namespace)")) this.#word();
      if (this.text[this.#at] === "<") this.#at = this.#closing("<", ">", this.#at + 1) + 1;
      // A function's static may be written as the demangler does: `next_id()::last`.
      if (this.text[this.#at] === "(") this.#at = this.#closing("(", ")", this.#at + 1) + 1;
    } while (this.#take("::"));
    const name = this.text.slice(start, this.#at).trim();
    return name.endsWith(")") ? this.#fail("a variable: functions are never called") : this.variable(name);
  }

  #steps(start: Cell): Cell {
    for (let cell = start;;) {
      if (this.#take(".") || this.#take("->")) cell = member(cell, this.#memberName());
      else if (this.#take("[")) {
        cell = item(cell, this.#key());
        if (!this.#take("]")) this.#fail("]");
      } else return cell;
    }
  }

  #key(): bigint | string {
    const quoted = this.#match(STRING);
    if (quoted) {
      return quoted.slice(1, -1).replace(
        /\\(.)/g,
        (_, mark) => mark === "n" ? "\n" : mark === "t" ? "\t" : mark,
      );
    }
    const index = unwrapped(this.#unary());
    return index.isInteger || index.isPointer
      ? index.integer()
      : refuse(index, `Cannot use a ${index.type} as an index`);
  }

  /** It may say which base has the member, as in `Left::id`. */
  #memberName(): string {
    const start = this.#at;
    do {
      if (!this.#take("(anonymous namespace)")) this.#word();
      if (this.text[this.#at] === "<") this.#at = this.#closing("<", ">", this.#at + 1) + 1;
    } while (this.#take("::"));
    return this.text.slice(start, this.#at).trim();
  }

  #word(): string {
    return this.#match(WORD) || this.#fail("a name");
  }

  /** The position of the bracket that closes the one before `from`. */
  #closing(open: string, close: string, from: number): number {
    for (let at = from, depth = 1; at < this.text.length; at++) {
      depth += this.text[at] === open ? 1 : this.text[at] === close ? -1 : 0;
      if (depth === 0) return at;
    }
    this.#at = this.text.length;
    return this.#fail(close);
  }

  #take(token: string): boolean {
    while (/\s/.test(this.text[this.#at] ?? "")) this.#at++;
    if (!this.text.startsWith(token, this.#at)) return false;
    this.#at += token.length;
    return true;
  }

  #match(pattern: RegExp): string {
    this.#take("");
    pattern.lastIndex = this.#at;
    const [found = ""] = pattern.exec(this.text) ?? [];
    this.#at += found.length;
    return found;
  }

  #fail(expected: string): never {
    const rest = this.text.slice(this.#at);
    const place = rest === "" ? "at its end" : `at "${rest}"`;
    throw new ObjscopeError("usage", `Cannot follow "${this.text}": expected ${expected} ${place}`);
  }
}

/** The value that a path leads to: from `start` if there is one, and otherwise from the variable that it names. */
export function followPath(
  path: string,
  scope: ValueScope,
  variable: (name: string) => Cell,
  start?: Cell,
): Cell {
  return new Parser(path, scope, variable).whole(start);
}
