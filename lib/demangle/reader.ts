import { LIMITS } from "../bytes/limits.ts";

/**
 * Thrown for a name that is malformed or exceeds a limit. It is a symbol rather than an Error, because
 * capturing a stack trace is slow.
 */
export const REFUSED = Symbol("cannot demangle");

export function refuse(): never {
  throw REFUSED;
}

export function isDigit(character: string): boolean {
  return character >= "0" && character <= "9";
}

export function isLower(character: string): boolean {
  return character >= "a" && character <= "z";
}

export function isUpper(character: string): boolean {
  return character >= "A" && character <= "Z";
}

/**
 * Limits the depth and the steps of one name. With back references, a short name can stand for exponentially
 * much text or work.
 */
export class Budget {
  #depth = 0;
  #steps = 0;

  enter(): void {
    if (++this.#depth > LIMITS.demangleDepth || ++this.#steps > LIMITS.demangledLength) refuse();
  }

  leave(): void {
    this.#depth--;
  }
}

export function checkLength(text: string): string {
  return text.length > LIMITS.demangledLength ? refuse() : text;
}

/** A position in a mangled name, which has one character for each byte. */
export class Reader {
  readonly budget = new Budget();

  constructor(readonly text: string, public at: number) {}

  /** Returns the empty string past the end of the name. */
  peek(ahead = 0): string {
    const at = this.at + ahead;
    return at < this.text.length ? this.text[at] : "";
  }

  next(): string {
    return this.at < this.text.length ? this.text[this.at++] : refuse();
  }

  take(character: string): boolean {
    if (this.peek() !== character) return false;
    this.at++;
    return true;
  }

  takeCode(code: string): boolean {
    if (!this.text.startsWith(code, this.at)) return false;
    this.at += code.length;
    return true;
  }

  expect(character: string): void {
    if (!this.take(character)) refuse();
  }

  /** Zero if there are no digits. */
  decimal(): number {
    const text = this.text;
    let value = 0;
    for (let digit; this.at < text.length && (digit = text.charCodeAt(this.at) - 48) >= 0 && digit <= 9;) {
      value = value * 10 + digit;
      if (value > 0x7fffffff) refuse();
      this.at++;
    }
    return value;
  }

  slice(length: number): string {
    if (length > this.text.length - this.at) refuse();
    return this.text.slice(this.at, this.at += length);
  }

  /** The text before `end`, which is consumed too. */
  until(end: string): string {
    const found = this.text.indexOf(end, this.at);
    const text = found < 0 ? refuse() : this.slice(found - this.at);
    this.at++;
    return text;
  }
}
