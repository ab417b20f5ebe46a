import { HEX_VALUES } from "../bytes/address.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { viewOf } from "../bytes/source.ts";
import { decodeText } from "../bytes/text.ts";

const NEWLINE = 10;
const CARRIAGE_RETURN = 13;
const SPACE = 32;
const UNCOUNTED_BYTES = 16 << 20;

/** The text with LF for each CR, if its first line ends in CR alone. */
export function withLineFeeds(bytes: Uint8Array): Uint8Array {
  const end = bytes.findIndex((byte) => byte === NEWLINE || byte === CARRIAGE_RETURN);
  const hasBareReturns = bytes[end] === CARRIAGE_RETURN && bytes[end + 1] !== NEWLINE;
  return hasBareReturns ? bytes.map((byte) => byte === CARRIAGE_RETURN ? NEWLINE : byte) : bytes;
}

/** Walks the fields of a text table as bytes: kallsyms has 100,000 lines, of which few names are ever shown. */
export class LineScanner {
  /** The next byte to read. */
  at: number;
  /** The end of the line, less its trailing blanks. */
  end = 0;
  number = 0;
  /** The words of the latest `hex()`. */
  high = 0;
  low = 0;
  /** Where the next line starts. */
  next: number;
  readonly view: DataView;

  constructor(readonly bytes: Uint8Array) {
    this.view = viewOf(bytes);
    const hasByteOrderMark = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
    this.at = this.next = hasByteOrderMark ? 3 : 0;
  }

  /** At least the number of lines that hold `leastBytes` or more. */
  mostLines(leastBytes: number): number {
    // Overestimating is cheaper than counting the lines, because unused memory is never touched.
    if (this.bytes.length < UNCOUNTED_BYTES) return Math.ceil(this.bytes.length / leastBytes) + 1;
    let count = 1;
    for (let at = 0; (at = this.bytes.indexOf(NEWLINE, at + leastBytes) + 1) > 0;) count++;
    return count;
  }

  /** Moves to the first field of the next line that is not blank. */
  nextLine(): boolean {
    const { bytes } = this;
    while (this.next < bytes.length) {
      if ((++this.number & 0xffff) === 0) checkInterrupt();
      this.at = this.next;
      let end = this.next = bytes.indexOf(NEWLINE, this.at) + 1 || bytes.length;
      while (end > this.at && bytes[end - 1] <= SPACE) end--;
      this.end = end;
      this.#skipBlanks(this.at);
      if (this.at < end) return true;
    }
    return false;
  }

  /** Passes lines that the caller has read by itself. */
  skipLines(count: number, next: number): void {
    this.number += count;
    this.next = next;
  }

  /** Reads a field of hex digits, with or without 0x, if there is one and another field follows it. */
  hex(leastDigits = 1): boolean {
    const { bytes } = this;
    const first = bytes[this.at] === 0x30 && (bytes[this.at + 1] | 0x20) === 0x78 ? this.at + 2 : this.at;
    let at = first;
    let high = 0;
    let low = 0;
    for (let digit; at < this.end && (digit = HEX_VALUES[bytes[at]]) >= 0; at++) {
      high = high << 4 | low >>> 28;
      low = low << 4 | digit;
    }
    if (at - first < leastDigits || at - first > 16 || at === this.end || bytes[at] > SPACE) return false;
    this.high = high;
    this.low = low;
    this.#skipBlanks(at);
    return true;
  }

  /** Reads a field of one byte, if there is one and another field follows it; else gives 0. */
  letter(): number {
    const { bytes, at } = this;
    if (at + 1 >= this.end || bytes[at + 1] > SPACE) return 0;
    this.#skipBlanks(at + 1);
    return bytes[at];
  }

  /** The text from `start` to the end of its line. */
  restOfLine(start: number): string {
    const end = this.bytes.indexOf(NEWLINE, start);
    return decodeText(this.bytes.subarray(start, end < 0 ? undefined : end)).trimEnd();
  }

  #skipBlanks(at: number): void {
    while (at < this.end && this.bytes[at] <= SPACE) at++;
    this.at = at;
  }
}
