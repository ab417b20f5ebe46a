import { checkLimit, LIMITS } from "../bytes/limits.ts";
import { AT, type EntryReader, TAG } from "./entry.ts";
import { FRAME, type FrameTable, NO_FRAME } from "./frames.ts";
import { firstAtLeast } from "./int_list.ts";
import type { LineHeader } from "./line_header.ts";
import { functionName } from "./names.ts";
import { rangesOf } from "./ranges.ts";
import { NO_STRING } from "./string_pool.ts";

/** The addresses asked about in one unit, in rising order, and what is known of each so far. */
export interface Queries {
  readonly keys: Int32Array;
  /** Where the entry of each one's function is. */
  readonly functions: Int32Array;
  /** Each one's innermost frame, whose name and caller are set as scopes around it are met. */
  readonly frames: Int32Array;
  count: number;
}

// For each level of the tree: the innermost function or inlined call that is open there.
const names = new Int32Array(LIMITS.depth + 2);
const callers = new Int32Array(LIMITS.depth + 2);
const entryAts = new Int32Array(LIMITS.depth + 2);

/** Walks the function whose entry is at `start`, and gives the addresses in it their chains of inlined calls. */
export function findScopes(
  entries: EntryReader,
  start: number,
  lines: LineHeader | undefined,
  queries: Queries,
  table: FrameTable,
): void {
  entries.at = start;
  entries.next();
  entries.read();
  names[1] = functionName(entries);
  callers[1] = NO_FRAME;
  entryAts[1] = start;
  claim(entries, start, 1, queries, table);
  // Levels from here on lie within a call that holds none of the addresses.
  let idleLevel = Infinity;
  for (let level = entries.hasChildren ? 1 : 0; level > 0 && entries.at < entries.bytes.length;) {
    const tag = entries.next();
    if (tag === 0) {
      if (level-- === idleLevel) idleLevel = Infinity;
      continue;
    }
    const inner = level + 1;
    let isEntered = entries.hasChildren;
    let isScope = false;
    if (level >= idleLevel) isEntered = entries.passTree();
    else if (tag === TAG.inlinedSubroutine) {
      entries.read();
      isScope = holdsAny(entries, queries);
      if (isScope) {
        const file = lines && entries.has(AT.callFile) ? lines.path(entries.get(AT.callFile)) : NO_STRING;
        const caller = callers[inner] = table.add(names[level], callers[level], entryAts[level]);
        const column = entries.get(AT.callColumn);
        table.setPlace(caller, file, entries.get(AT.callLine), column, entries.get(AT.discriminator));
        names[inner] = functionName(entries);
        entryAts[inner] = entries.entryAt;
        claim(entries, start, inner, queries, table);
      } else if (isEntered && entries.leaveChildren()) isEntered = false;
      else if (isEntered) idleLevel = inner;
    } else if (isBlock(tag)) entries.pass();
    else if ((isEntered = entries.passTree())) idleLevel = inner;
    if (!isEntered) continue;
    if (inner > LIMITS.depth) {
      checkLimit("depth", inner, "nesting of entries", { path: entries.unit.info.path });
    }
    if (!isScope) {
      names[inner] = names[level];
      callers[inner] = callers[level];
      entryAts[inner] = entryAts[level];
    }
    level = inner;
  }
}

function isBlock(tag: number): boolean {
  return tag === TAG.lexicalBlock || tag === TAG.tryBlock || tag === TAG.catchBlock ||
    tag === TAG.withStatement;
}

function holdsAny(entries: EntryReader, { keys, count }: Queries): boolean {
  const { data, length } = rangesOf(entries);
  for (let at = 0; at < length; at += 2) {
    const query = firstAtLeast(keys, 0, count, data[at]);
    if (query < count && keys[query] < data[at + 1]) return true;
  }
  return false;
}

/** Makes the scope just read the innermost one of the addresses that it holds. */
function claim(
  entries: EntryReader,
  owner: number,
  level: number,
  queries: Queries,
  table: FrameTable,
): void {
  const { keys, count, functions, frames } = queries;
  const { data, length } = rangesOf(entries);
  const records = table.data;
  for (let at = 0; at < length; at += 2) {
    let query = firstAtLeast(keys, 0, count, data[at]);
    for (; query < count && keys[query] < data[at + 1]; query++) {
      if (functions[query] !== owner) continue;
      records[frames[query] + FRAME.name] = names[level];
      records[frames[query] + FRAME.caller] = callers[level];
      records[frames[query] + FRAME.entry] = entryAts[level];
    }
  }
}
