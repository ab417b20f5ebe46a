import { halvesOf, toAddress } from "../../bytes/address.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { decodeText } from "../../bytes/text.ts";
import { inputChunks } from "./input.ts";

/** A run of addresses, or one line that is none. */
export type AddressRun = { readonly addresses: BigUint64Array } | {
  readonly input: string;
  readonly error: string;
};

/** Reads what is no plain address, such as `.init.text+0x10`. Throws when it cannot. */
export type AddressParser = (text: string) => bigint;

const NEWLINE = 10;
const DIGITS = new Int8Array(256).fill(-1);
for (let value = 0; value < 16; value++) {
  DIGITS[value.toString(16).charCodeAt(0)] = DIGITS[value.toString(16).toUpperCase().charCodeAt(0)] = value;
}

/** The addresses of standard input, one a line, in as few runs as arrive together. Blank lines are skipped. */
export function* addressRuns(parse: AddressParser = toAddress): Generator<AddressRun> {
  const scan = { offset: 0, count: 0, line: 1 };
  let addresses = new BigUint64Array(0);
  for (const chunk of inputChunks()) {
    if (addresses.length < chunk.length / 2) addresses = new BigUint64Array(Math.ceil(chunk.length / 2));
    for (scan.offset = scan.count = 0;; scan.line++) {
      scanPlainLines(chunk, halvesOf(addresses), scan);
      if (scan.offset === chunk.length) break;
      const start = scan.offset;
      scan.offset = chunk.indexOf(NEWLINE, start) + 1;
      const input = decodeText(chunk.subarray(start, scan.offset)).trim();
      try {
        if (input) addresses[scan.count] = parse(input), scan.count++;
      } catch (error) {
        if (!(error instanceof ObjscopeError)) throw error;
        if (scan.count > 0) yield { addresses: addresses.subarray(0, scan.count) };
        scan.count = 0;
        const cause = error.code === "usage" ? "not an address" : error.message;
        yield { input: input.slice(0, 200), error: `line ${scan.line}: ${cause}` };
      }
    }
    if (scan.count > 0) yield { addresses: addresses.subarray(0, scan.count) };
  }
}

/** Takes lines of bare hex without making a string, and stops before the first of any other shape. */
function scanPlainLines(
  chunk: Uint8Array,
  halves: Uint32Array,
  scan: { offset: number; count: number; line: number },
): void {
  let { offset, count } = scan;
  while (offset < chunk.length) {
    const first = chunk[offset] === 0x30 && (chunk[offset + 1] | 0x20) === 0x78 ? offset + 2 : offset;
    let at = first;
    let high = 0;
    let low = 0;
    for (let digit; (digit = DIGITS[chunk[at]]) >= 0; at++) {
      high = high << 4 | low >>> 28;
      low = low << 4 | digit;
    }
    if (at === first || at - first > 16) break;
    if (chunk[at] === 13) at++;
    if (chunk[at] !== NEWLINE) break;
    halves[2 * count] = low;
    halves[2 * count++ + 1] = high;
    offset = at + 1;
  }
  scan.line += count - scan.count;
  scan.offset = offset;
  scan.count = count;
}
