import { halvesOf, HEX_VALUES, toAddress } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { decodeText } from "../../bytes/text.ts";
import { inputChunks } from "./input.ts";

/** A run of addresses, or one line that is none. `isWhole` says that the input has no other run. */
export type AddressRun = { readonly addresses: BigUint64Array; readonly isWhole?: boolean } | {
  readonly input: string;
  readonly error: string;
};

/** Reads what is no plain address, such as `.init.text+0x10`. Throws when it cannot. */
export type AddressParser = (text: string) => bigint;

const NEWLINE = 10;

/** Lines that arrived together. Each has a place in `addresses`; those that are no bare hex are in `others`. */
export interface LineBatch {
  readonly addresses: BigUint64Array;
  /** By index, trimmed. */
  readonly others: ReadonlyMap<number, string>;
  /** The input has no other lines. */
  readonly isWhole: boolean;
}

/** The lines of standard input. With `needsPrefix`, only those that start with 0x count as bare hex. */
export async function* lineBatches(needsPrefix = false): AsyncGenerator<LineBatch> {
  let addresses = new BigUint64Array(0);
  let isWhole = false;
  for await (const chunk of inputChunks({ gather: true, onWhole: () => isWhole = true })) {
    // Large buffers set off the garbage collector, so room for shorter lines is made only when they come.
    if (addresses.length * 8 < chunk.length) addresses = new BigUint64Array(Math.ceil(chunk.length / 8));
    const others = new Map<number, string>();
    const scan = { offset: 0, count: 0, needsPrefix };
    for (;;) {
      scanPlainLines(chunk, halvesOf(addresses), scan);
      if (scan.offset === chunk.length) break;
      if (scan.count === addresses.length) {
        addresses = new BigUint64Array(addresses.buffer.transfer(addresses.byteLength * 2));
        continue;
      }
      const start = scan.offset;
      scan.offset = chunk.indexOf(NEWLINE, start) + 1;
      others.set(scan.count++, decodeText(chunk.subarray(start, scan.offset)).trim());
    }
    yield { addresses: addresses.subarray(0, scan.count), others, isWhole };
  }
}

/** The addresses of standard input, one a line, in as few runs as arrive together. Blank lines are skipped. */
export async function* addressRuns(parse: AddressParser = toAddress): AsyncGenerator<AddressRun> {
  let linesBefore = 0;
  for await (const { addresses, others, isWhole } of lineBatches()) {
    let isSplit = false;
    let count = 0;
    let next = 0;
    const takePlainLines = (end: number) => {
      addresses.copyWithin(count, next, end);
      count += end - next;
      next = end + 1;
    };
    for (const [index, input] of others) {
      takePlainLines(index);
      try {
        if (input) addresses[count] = parse(input), count++;
      } catch (error) {
        if (!(error instanceof ObjscopeError)) throw error;
        if (count > 0) yield { addresses: addresses.subarray(0, count) };
        count = 0;
        isSplit = true;
        const cause = error.code === "usage" ? "not an address" : error.message;
        yield { input: input.slice(0, 200), error: `line ${linesBefore + index + 1}: ${cause}` };
      }
    }
    takePlainLines(addresses.length);
    if (count > 0) yield { addresses: addresses.subarray(0, count), isWhole: isWhole && !isSplit };
    linesBefore += addresses.length;
  }
}

interface Scan {
  offset: number;
  count: number;
  readonly needsPrefix: boolean;
}

/** Takes lines of bare hex without making a string, and stops before the first of any other shape. */
function scanPlainLines(
  chunk: Uint8Array,
  halves: Uint32Array,
  scan: Scan,
): void {
  // In short runs, the loop is compiled as a whole function, which gives much better code.
  while (scanSomeLines(chunk, halves, scan, Math.min(scan.count + 64, halves.length >> 1)));
}

/** Says whether it took lines until there were `most`. */
function scanSomeLines(chunk: Uint8Array, halves: Uint32Array, scan: Scan, most: number): boolean {
  const digits = HEX_VALUES;
  let { offset, count } = scan;
  if (count === most) return false;
  while (offset < chunk.length && count < most) {
    const first = chunk[offset] === 0x30 && (chunk[offset + 1] | 0x20) === 0x78 ? offset + 2 : offset;
    let at = first;
    let high = 0;
    let low = 0;
    for (; at + 4 < chunk.length; at += 4) {
      const four = digits[chunk[at]] << 12 | digits[chunk[at + 1]] << 8 | digits[chunk[at + 2]] << 4 |
        digits[chunk[at + 3]];
      if (four < 0) break;
      high = high << 16 | low >>> 16;
      low = low << 16 | four;
    }
    for (let digit; (digit = digits[chunk[at]]) >= 0; at++) {
      high = high << 4 | low >>> 28;
      low = low << 4 | digit;
    }
    if (at === first || at - first > 16 || (first === offset && scan.needsPrefix)) break;
    if (chunk[at] === 13) at++;
    if (chunk[at] !== NEWLINE) break;
    halves[2 * count] = low;
    halves[2 * count++ + 1] = high;
    offset = at + 1;
  }
  scan.offset = offset;
  scan.count = count;
  return count === most;
}
