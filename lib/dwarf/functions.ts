import { type EntryReader, TAG } from "./entry.ts";
import { type RangeIndex, RangeList } from "./range_index.ts";
import { rangesOf } from "./ranges.ts";

/** DW_LANG_C89, C, C99, C11 and C17: no function is defined inside one of their types. */
const C_LANGUAGES = [0x01, 0x02, 0x0c, 0x1d, 0x2c];

/** How a tag's children are treated. */
const NEVER = 0;
const IF_THOROUGH = 1;
const IF_THOROUGH_OUTSIDE_C = 2;
const ALWAYS = 3;
const DESCENT = new Uint8Array(0x40);
for (const tag of [TAG.namespace, TAG.module]) DESCENT[tag] = ALWAYS;
for (const tag of [TAG.class, TAG.structure, TAG.union, TAG.interface, TAG.enumeration]) {
  DESCENT[tag] = IF_THOROUGH_OUTSIDE_C;
}
for (
  const tag of [TAG.lexicalBlock, TAG.tryBlock, TAG.catchBlock, TAG.withStatement, TAG.inlinedSubroutine]
) {
  DESCENT[tag] = IF_THOROUGH;
}

const found = new RangeList();

/**
 * Where each function of a unit has its entry, by key. Unless `isThorough`, it jumps over types and function
 * bodies wherever it can, and so may miss lambdas, members of local classes and nested functions.
 */
export function indexFunctions(entries: EntryReader, isThorough: boolean): RangeIndex {
  const isC = C_LANGUAGES.includes(entries.unit.language);
  found.clear();
  entries.at = entries.unit.header.rootAt;
  if (entries.next() !== 0) entries.pass();
  const levels = isThorough ? 1 << IF_THOROUGH | (isC ? 0 : 1 << IF_THOROUGH_OUTSIDE_C) : 0;
  findFunctions(entries, levels | 1 << ALWAYS);
  // Aliases in assembly are functions with the same code. Other tools name the last.
  return found.index("last");
}

function findFunctions(entries: EntryReader, levels: number): void {
  const end = entries.bytes.length;
  while (entries.at < end) {
    const tag = entries.next();
    if (tag === 0) continue;
    if (tag === TAG.subprogram && entries.mayHaveCode()) addFunction(entries, levels);
    else if (levels & 1 << (tag === TAG.subprogram ? IF_THOROUGH : tag < 0x40 ? DESCENT[tag] : NEVER)) {
      entries.pass();
    } else entries.passTree();
  }
}

function addFunction(entries: EntryReader, levels: number): void {
  entries.read();
  const { data, length } = rangesOf(entries);
  for (let at = 0; at < length; at += 2) found.add(data[at], data[at + 1], entries.entryAt);
  if (!(levels & 1 << IF_THOROUGH)) entries.leaveChildren();
}
