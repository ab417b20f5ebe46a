// Rust's v0 symbol format, as "The rustc book" specifies it.
import { decodeText } from "../../bytes/text.ts";
import { decodePunycode } from "./punycode.ts";
import { checkLength, isLower, isUpper, Reader, refuse } from "../reader.ts";

/** The names of the basic types, in the order of their code letters from a to z. */
const BASIC_TYPES =
  "i8 bool char f64 str f32  u8 isize usize  i32 u32 i128 u128 _   i16 u16 () ...  i64 u64 !"
    .split(" ");
const BASE_62 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const CHARACTER_ESCAPES: Record<string, string> = { "\t": "\\t", "\r": "\\r", "\n": "\\n" };

/** The text of a name that starts with `_R`. `verbose` adds the crates' hashes and the constants' types. */
export function demangleRustV0(name: string, verbose: boolean): string {
  // Back references count from after the prefix. A vendor's suffix, such as .llvm.123, is dropped.
  const symbol = /^_R([A-Z]\w*)(?:\..*)?$/.exec(name)?.[1] ?? refuse();
  const decoder = new Decoder(symbol, verbose);
  const text = decoder.path(true);
  // A second path names the crate that instantiated the function. It is not shown.
  if (decoder.peek() !== "") decoder.path(false);
  return decoder.peek() === "" ? text : refuse();
}

class Decoder extends Reader {
  #boundLifetimes = 0;

  constructor(symbol: string, readonly verbose: boolean) {
    super(symbol, 0);
  }

  /** In a value, generic arguments are written `::<T>`. */
  path(isValue: boolean): string {
    this.budget.enter();
    const text = checkLength(this.#pathOf(this.next(), isValue));
    this.budget.leave();
    return text;
  }

  #pathOf(tag: string, isValue: boolean): string {
    switch (tag) {
      case "N": {
        const namespace = this.next();
        const parent = this.path(isValue);
        const number = this.#optionalNumber("s");
        const name = this.#identifier();
        if (isLower(namespace)) return name ? `${parent}::${name}` : parent;
        const kind = namespace === "C" ? "closure" : namespace === "S" ? "shim" : namespace;
        return isUpper(namespace) ? `${parent}::{${kind}${name && `:${name}`}#${number}}` : refuse();
      }
      case "C": {
        const start = this.at;
        this.#optionalNumber("s");
        const digits = this.text.slice(start, this.at);
        return this.#identifier() + (this.verbose ? `[${crateHash(digits)}]` : "");
      }
      case "B":
        return this.#backReference(() => this.path(isValue));
      case "I":
        return `${this.path(isValue)}${isValue ? "::" : ""}<${this.#list(() => this.#argument())}>`;
      case "M":
      case "X":
        // The path of the module that holds the impl block is read, but not shown.
        this.#optionalNumber("s");
        this.path(false);
        return tag === "M" ? `<${this.#type()}>` : this.#pathOf("Y", isValue);
      case "Y":
        return `<${this.#type()} as ${this.path(false)}>`;
    }
    return refuse();
  }

  #number(): number {
    if (this.take("_")) return 0;
    let value = 0;
    for (let character; (character = this.next()) !== "_";) value = value * 62 + BASE_62.indexOf(character);
    return value + 1;
  }

  #optionalNumber(tag: string): number {
    return this.take(tag) ? this.#number() + 1 : 0;
  }

  #identifier(): string {
    const isPunycode = this.take("u");
    const length = this.take("0") ? 0 : this.decimal() || refuse();
    this.take("_");
    return isPunycode ? decodePunycode(this.slice(length)) : this.slice(length);
  }

  #backReference(read: () => string): string {
    const tag = this.at - 1;
    const target = this.#number();
    const resume = this.at;
    this.at = target < tag ? target : refuse();
    const text = read();
    this.at = resume;
    return text;
  }

  #list(item: () => string, separator = ", "): string {
    let text = "";
    while (!this.take("E")) text = checkLength(text + (text && separator) + item());
    return text;
  }

  #tuple(item: () => string): string {
    let count = 0;
    const items = this.#list(() => (count++, item()));
    return count === 1 ? `(${items},)` : `(${items})`;
  }

  #argument(): string {
    return this.take("L") ? this.#lifetime(this.#number()) : this.take("K") ? this.#constant() : this.#type();
  }

  /** `index` is a de Bruijn index: 1 is the lifetime that was bound last, and 0 is an erased lifetime. */
  #lifetime(index: number): string {
    if (index === 0) return "'_";
    const depth = index <= this.#boundLifetimes ? this.#boundLifetimes - index : refuse();
    return depth < 26 ? `'${BASE_62[10 + depth]}` : `'_${depth}`;
  }

  #withBinder(read: () => string): string {
    const outer = this.#boundLifetimes;
    let names = "";
    for (let count = this.#optionalNumber("G"); count > 0; count--) {
      this.budget.enter();
      this.#boundLifetimes++;
      names += (names && ", ") + this.#lifetime(1);
      this.budget.leave();
    }
    const text = (names && `for<${names}> `) + read();
    this.#boundLifetimes = outer;
    return text;
  }

  #type(): string {
    this.budget.enter();
    const text = checkLength(this.#typeOf(this.next()));
    this.budget.leave();
    return text;
  }

  #typeOf(tag: string): string {
    if (isLower(tag)) return basicType(tag);
    switch (tag) {
      case "B":
        return this.#backReference(() => this.#type());
      case "R":
      case "Q": {
        const index = this.take("L") ? this.#number() : 0;
        return `&${index ? `${this.#lifetime(index)} ` : ""}${tag === "Q" ? "mut " : ""}${this.#type()}`;
      }
      case "P":
        return `*const ${this.#type()}`;
      case "O":
        return `*mut ${this.#type()}`;
      case "A":
        return `[${this.#type()}; ${this.#constant()}]`;
      case "S":
        return `[${this.#type()}]`;
      case "T":
        return this.#tuple(() => this.#type());
      case "F":
        return this.#withBinder(() => this.#signature());
      case "D": {
        const traits = this.#withBinder(() => this.#list(() => this.#trait(), " + "));
        this.expect("L");
        const index = this.#number();
        return `dyn ${traits}${index ? ` + ${this.#lifetime(index)}` : ""}`;
      }
    }
    return this.#pathOf(tag, false);
  }

  #signature(): string {
    let text = this.take("U") ? "unsafe " : "";
    if (this.take("K")) text += `extern "${this.take("C") ? "C" : this.#identifier().replaceAll("_", "-")}" `;
    text += `fn(${this.#list(() => this.#type())})`;
    return this.take("u") ? text : `${text} -> ${this.#type()}`;
  }

  /** Associated types join the trait's own arguments: `Fn<(), Output = u8>`. */
  #trait(): string {
    let text = this.path(false);
    while (this.take("p")) {
      const opening = text.endsWith(">") ? `${text.slice(0, -1)}, ` : `${text}<`;
      text = checkLength(
        `${opening}${this.#identifier()} = ${this.take("K") ? this.#constant() : this.#type()}>`,
      );
    }
    return text;
  }

  #constant(): string {
    this.budget.enter();
    const text = checkLength(this.#constantOf(this.next()));
    this.budget.leave();
    return text;
  }

  #constantOf(tag: string): string {
    const constant = () => this.#constant();
    switch (tag) {
      case "B":
        return this.#backReference(constant);
      case "p":
        return "_";
      case "R":
        return this.take("e") ? this.#string() : `&${constant()}`;
      case "Q":
        return `&mut ${constant()}`;
      case "e":
        return `*${this.#string()}`;
      case "A":
        return `[${this.#list(constant)}]`;
      case "T":
        return this.#tuple(constant);
      case "V": {
        const name = this.path(true);
        if (this.take("U")) return name;
        if (this.take("T")) return `${name}(${this.#list(constant)})`;
        this.expect("S");
        const field = () => (this.#optionalNumber("s"), `${this.#identifier()}: ${constant()}`);
        return `${name} { ${this.#list(field)} }`;
      }
    }
    const type = basicType(tag);
    const sign = type[0] === "i" && this.take("n") ? "-" : "";
    return sign + scalar(type, this.#hexDigits()) + (this.verbose ? `: ${type}` : "");
  }

  #hexDigits(): string {
    const digits = this.until("_");
    return /^[0-9a-f]*$/.test(digits) ? digits : refuse();
  }

  #string(): string {
    const bytes = Uint8Array.from(this.#hexDigits().match(/../g) ?? [], (pair) => parseInt(pair, 16));
    return JSON.stringify(decodeText(bytes));
  }
}

function basicType(tag: string): string {
  return BASIC_TYPES[tag.charCodeAt(0) - 97] || refuse();
}

function scalar(type: string, digits: string): string {
  if (digits === "") refuse();
  if (type === "bool") return digits === "0" ? "false" : digits === "1" ? "true" : refuse();
  if (type === "char") {
    const code = parseInt(digits, 16);
    const character = code < 0x7e ? String.fromCharCode(code) : "";
    return `'${CHARACTER_ESCAPES[character] ?? (character > " " ? character : `\\u{${digits}}`)}'`;
  }
  if (type[0] !== "i" && type[0] !== "u") refuse();
  return digits.length > 16 ? `0x${digits}` : String(BigInt(`0x${digits}`));
}

/**
 * Turns a crate's disambiguator (`s`, base-62 digits, `_`) into hex. It has 64 bits, so this uses bigints.
 */
function crateHash(disambiguator: string): string {
  let value = 0n;
  for (const digit of disambiguator.slice(1, -1).slice(0, 12)) {
    value = value * 62n + BigInt(BASE_62.indexOf(digit));
  }
  return BigInt.asUintN(64, value + BigInt(Math.min(Math.max(disambiguator.length - 1, 0), 2))).toString(16);
}
