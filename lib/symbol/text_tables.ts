import { HEX_VALUES } from "../bytes/address.ts";
import { addWarning } from "../bytes/error.ts";
import { orderOfKeys } from "../bytes/tables/sort.ts";
import { decodeText } from "../bytes/text.ts";
import { distance } from "./extents.ts";
import { LineScanner, withLineFeeds } from "./line_scanner.ts";
import { BINDING, SymbolList, type SymbolName, TYPE } from "./symbol_list.ts";

/** These mark where something ends, and name nothing after it. */
const END_MARK = /^(_e(text|inittext|data|nd)|__(init|bss|brk)_(end|stop|limit)|__end_rodata)$/;
const PAGE_BYTES = 4096;
const FOUR_FS = 0x66666666;
const [NEWLINE, SPACE, DOLLAR, DOT, UNDERSCORE, CLOSING_BRACKET] = [..."\n $._]"].map((character) =>
  character.charCodeAt(0)
);

/** `TYPE | BINDING << 3` for each of nm's letters that names an address; -1 for the others. */
const KINDS = new Int8Array(256).fill(-1);
for (const letter of "TtWwIiDdBbRrVvGgSs") {
  const binding = /[wv]/i.test(letter) ? BINDING.weak : letter > "Z" ? BINDING.local : BINDING.global;
  KINDS[letter.charCodeAt(0)] = (/[twi]/i.test(letter) ? TYPE.function : TYPE.object) | binding << 3;
}

/** Which text table, if any, a file's first bytes belong to. */
export function textTableKind(start: Uint8Array): "kallsyms" | "jit" | undefined {
  const text = decodeText(start);
  // A JIT map's size may be the one digit a, b or d, which are also nm's letters; but not on every line.
  if (/^\s*[0-9a-f]{8,16} +[trw] /im.test(text)) return "kallsyms";
  if (/^\s*(0x)?[0-9a-f]{1,16} +(?![abd] )(0x)?[0-9a-f]{1,16} +\S/im.test(text)) return "jit";
  return /^\s*[0-9a-f]{8,16} +[abd] /im.test(text) ? "kallsyms" : undefined;
}

/** /proc/kallsyms or System.map. Neither has sizes. A line that does not fit is named, and the rest are read. */
export function parseKallsyms(text: Uint8Array, path: string, warnings: string[]): SymbolList {
  const bytes = withLineFeeds(text);
  const lines = new LineScanner(bytes);
  const list = new SymbolList();
  const capacity = lines.mostLines(12);
  list.beginTable(capacity, (start) => kernelName(lines.restOfLine(start)));
  const owners = new Uint32Array(capacity);
  while (addUsualLines(lines, list), lines.nextLine()) {
    const letter = lines.hex(8) ? lines.letter() : 0;
    const name = lines.at;
    if (letter === 0) {
      // nm lists an undefined symbol with no address.
      if (!/^[Uwv] \S+$/.test(lines.restOfLine(name))) {
        addWarning(warnings, `${path}: line ${lines.number} is not a symbol`);
      }
    } else if (
      KINDS[letter] >= 0 && bytes[name] !== DOLLAR && !(bytes[name] === DOT && bytes[name + 1] === 0x4c)
    ) {
      const isEndMark = bytes[name] === UNDERSCORE && lines.end - name <= 12 &&
        END_MARK.test(lines.restOfLine(name));
      if (bytes[lines.end - 1] === CLOSING_BRACKET) owners[list.count] = ownerHash(bytes, name, lines.end);
      list.add(lines.high, lines.low, isEndMark ? 0 : -Infinity, KINDS[letter] & 7, KINDS[letter] >> 3, name);
    }
  }
  limitLastSymbols(list, owners);
  return list;
}

/**
 * Takes lines for as long as they are a 64-bit address, a letter and a name that needs no special handling.
 * Nearly all of
 * a kernel's are, and every report of a recording waits for them.
 */
function addUsualLines(lines: LineScanner, list: SymbolList): void {
  const { bytes, view } = lines;
  let at = lines.next;
  let count = 0;
  for (; at + 24 < bytes.length && bytes[at + 16] === SPACE && bytes[at + 18] === SPACE; count++) {
    const high = view.getInt32(at) === FOUR_FS && view.getInt32(at + 4) === FOUR_FS
      ? 0xffffffff
      : hexWord(bytes, at);
    const low = hexWord(bytes, at + 8);
    const kind = KINDS[bytes[at + 17]];
    const name = at + 19;
    let end = name + 1;
    // The test is true if one of the four bytes is a blank or a control character.
    for (
      let four;
      end + 4 < bytes.length && ((four = view.getInt32(end)) - 0x21212121 & ~four & 0x80808080) === 0;
    ) end += 4;
    while (end + 1 < bytes.length && bytes[end] > SPACE) end++;
    const first = bytes[name];
    const isPlain = first === UNDERSCORE ? end - name > 12 : first >= 0x41;
    if (
      high < 0 || low < 0 || kind < 0 || !isPlain || bytes[end] !== NEWLINE ||
      bytes[end - 1] === CLOSING_BRACKET
    ) break;
    list.add(high, low, -Infinity, kind & 7, kind >> 3, name);
    at = end + 1;
  }
  lines.skipLines(count, at);
}

/** The value of eight hex digits, or -1. */
function hexWord(bytes: Uint8Array, start: number): number {
  let value = 0;
  let all = 0;
  for (let at = start; at < start + 8; at++) {
    const digit = HEX_VALUES[bytes[at]];
    all |= digit;
    value = value << 4 | digit;
  }
  return all < 0 ? -1 : value >>> 0;
}

function kernelName(fields: string): SymbolName {
  const [text, owner] = fields.split(/\s+/, 2);
  return { text, module: owner?.replace(/^\[|\]$/g, "") };
}

/** Tells one `[module]` from another without making a string of either. */
function ownerHash(bytes: Uint8Array, name: number, end: number): number {
  let hash = 0;
  for (let at = end - 1; at > name && bytes[at] > 32; at--) hash = Math.imul(hash, 131) + bytes[at];
  return hash;
}

/** The last symbol of the kernel, of a module or before a hole ends with the page after its own, as in perf. */
function limitLastSymbols({ starts, sizes, count }: SymbolList, owners: Uint32Array): void {
  const order = orderOfKeys(starts.subarray(0, 2 * count));
  for (let position = count - 1, isLast = true; position >= 0; position--) {
    const row = order[position];
    const gap = position + 1 < count ? distance(starts, row, starts, order[position + 1]) : Infinity;
    if (gap > 0) isLast = gap > 2 ** 28 || owners[row] !== owners[order[position + 1]];
    if (isLast && sizes[row] < 0) sizes[row] = -(PAGE_BYTES + (-starts[2 * row] & (PAGE_BYTES - 1)));
  }
}

/** Under kptr_restrict, kallsyms shows every address as zero. */
export function isRestricted(list: SymbolList): boolean {
  return list.count > 0 && list.starts.subarray(0, 2 * list.count).every((word) => word === 0);
}

/** A perf map: `START SIZE name`, as a JIT runtime writes to /tmp/perf-PID.map. */
export function parseJitMap(bytes: Uint8Array, path: string, warnings: string[]): SymbolList {
  const lines = new LineScanner(withLineFeeds(bytes));
  const list = new SymbolList();
  list.beginTable(lines.mostLines(5), (start) => ({ text: lines.restOfLine(start) }));
  while (lines.nextLine()) {
    const hasStart = lines.hex();
    const { high, low } = lines;
    if (hasStart && lines.hex()) {
      const size = (lines.high >>> 0) * 2 ** 32 + (lines.low >>> 0);
      list.add(high, low, size || 1, TYPE.function, BINDING.global, lines.at);
    } else addWarning(warnings, `${path}: line ${lines.number} is not a symbol`);
  }
  return list;
}
