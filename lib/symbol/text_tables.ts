import { addWarning } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { decodeText } from "../bytes/text.ts";
import { distance } from "./extents.ts";
import { BINDING, SymbolList, type SymbolName, TYPE } from "./symbol_list.ts";
import { orderOfKeys } from "../bytes/sort.ts";

const KALLSYMS_LINE = /^([0-9a-f]{8,16})\s+([a-z?])\s+(\S+)(?:\s+\[(.*)\])?$/i;
const JIT_LINE = /^(?:0x)?([0-9a-f]{1,16})\s+(?:0x)?([0-9a-f]{1,16})\s+(.+)$/is;
/** These mark where something ends, and name nothing after it. */
const END_MARK = /^(_e(text|inittext|data|nd)|__(init|bss|brk)_(end|stop|limit)|__end_rodata)$/;
const PAGE_BYTES = 4096;

/** Which text table, if any, a file's first bytes belong to. */
export function textTableKind(start: Uint8Array): "kallsyms" | "jit" | undefined {
  const lines = decodeText(start).split("\n").map((line) => line.trim()).filter(Boolean).slice(0, 5);
  if (lines.some((line) => KALLSYMS_LINE.test(line) && !/^\w+\s+[acef]\s/i.test(line))) return "kallsyms";
  return lines.some((line) => JIT_LINE.test(line)) ? "jit" : undefined;
}

/** Calls `add` with the fields of each line. A line that does not fit is named, and the rest are read. */
function readLines(
  bytes: Uint8Array,
  shape: RegExp,
  path: string,
  warnings: string[],
  add: (list: SymbolList, fields: RegExpExecArray, names: SymbolName[]) => void,
): SymbolList {
  const text = decodeText(bytes);
  const list = new SymbolList();
  const names: SymbolName[] = [];
  let lineCount = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lineCount++;
  list.beginTable(Math.min(lineCount, Math.ceil(text.length / 5)), (key) => names[key]);
  for (let start = 0, number = 1; start < text.length; number++) {
    if (number % 4096 === 0) checkInterrupt();
    const end = text.indexOf("\n", start) + 1 || text.length;
    const line = text.slice(start, end).trim();
    const fields = shape.exec(line);
    if (fields) add(list, fields, names);
    // nm lists an undefined symbol with no address.
    else if (line && !/^[Uwv] \S+$/.test(line)) {
      addWarning(warnings, `${path}: line ${number} is not a symbol`);
    }
    start = end;
  }
  return list;
}

const highWord = (digits: string) => digits.length > 8 ? parseInt(digits.slice(0, -8), 16) : 0;
const lowWord = (digits: string) => parseInt(digits.slice(-8), 16);

/** /proc/kallsyms or System.map. Neither has sizes. */
export function parseKallsyms(bytes: Uint8Array, path: string, warnings: string[]): SymbolList {
  const list = readLines(
    bytes,
    KALLSYMS_LINE,
    path,
    warnings,
    (list, [, address, letter, text, module], names) => {
      const lower = letter.toLowerCase();
      if (!"twdbrvgsi".includes(lower) || text.startsWith("$") || text.startsWith(".L")) return;
      const type = "twi".includes(lower) ? TYPE.function : TYPE.object;
      const binding = "wv".includes(lower) ? BINDING.weak : letter === lower ? BINDING.local : BINDING.global;
      const reach = END_MARK.test(text) ? 0 : -Infinity;
      list.add(highWord(address), lowWord(address), reach, type, binding, names.push({ text, module }) - 1);
    },
  );
  limitLastSymbols(list);
  return list;
}

/** The last symbol of the kernel, of a module or before a hole ends with the page after its own, as in perf. */
function limitLastSymbols(list: SymbolList): void {
  const order = orderOfKeys(list.starts.subarray(0, 2 * list.count));
  for (let position = order.length - 1, isLast = true; position >= 0; position--) {
    const row = order[position];
    const gap = position + 1 < order.length
      ? distance(list.starts, row, list.starts, order[position + 1])
      : Infinity;
    if (gap > 0) isLast = gap > 2 ** 28 || list.name(row).module !== list.name(order[position + 1]).module;
    if (isLast && list.sizes[row] < 0) {
      list.sizes[row] = -(PAGE_BYTES + (-list.starts[2 * row] & (PAGE_BYTES - 1)));
    }
  }
}

/** Under kptr_restrict, kallsyms shows every address as zero. */
export function isRestricted(list: SymbolList): boolean {
  return list.count > 0 && list.starts.subarray(0, 2 * list.count).every((word) => word === 0);
}

/** A perf map: `START SIZE name`, as a JIT runtime writes to /tmp/perf-PID.map. */
export function parseJitMap(bytes: Uint8Array, path: string, warnings: string[]): SymbolList {
  return readLines(bytes, JIT_LINE, path, warnings, (list, [, address, size, text], names) => {
    const key = names.push({ text }) - 1;
    list.add(
      highWord(address),
      lowWord(address),
      parseInt(size, 16) || 1,
      TYPE.function,
      BINDING.global,
      key,
    );
  });
}
