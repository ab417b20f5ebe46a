import { checkLimit, LIMITS } from "../../bytes/limits.ts";
import { type FrameTable, NO_FRAME } from "../../symbol/frame_table.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import { AT, TAG } from "../read/constants.ts";
import { Action, type EntryReader, policy } from "../read/entry.ts";
import { BLOCK_TAGS } from "./functions.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import type { LineHeader } from "./header.ts";
import { functionName } from "../read/names.ts";
import { rangesOf } from "../read/ranges.ts";

/** The addresses to look up in one unit, as rising keys, with the results so far. */
export interface Queries {
  readonly keys: Int32Array;
  /** For each address: the position of its function's entry, or -1. */
  readonly functions: Int32Array;
  /**
   * For each address: its innermost frame. Each deeper scope that holds the address replaces the frame's
   * function.
   */
  readonly frames: Int32Array;
  count: number;
}

export const CALLS: Uint8Array = policy(Action.Prune, BLOCK_TAGS, TAG.inlinedSubroutine);

/** The stack of open scopes: the function, then each inlined call around the current entry. */
export class ScopeScratch {
  /** Each scope's level in the tree of entries. */
  readonly levels: Int32Array = new Int32Array(LIMITS.depth + 2);
  // What the frames in each scope share: the function's name, the caller's frame and the scope's entry.
  readonly names: Int32Array = new Int32Array(LIMITS.depth + 2);
  readonly callers: Int32Array = new Int32Array(LIMITS.depth + 2);
  readonly entryAts: Int32Array = new Int32Array(LIMITS.depth + 2);
  /** For each range of the current scope: the first query in it, and the one after the last. */
  readonly held: IntList = new IntList();
}

/**
 * Walks the function whose entry is at `start`, and gives the addresses in it their chains of inlined calls.
 */
export function findScopes(
  entries: EntryReader,
  start: number,
  lines: LineHeader | undefined,
  queries: Queries,
  table: FrameTable,
): void {
  const { levels, names, callers, entryAts, held } = entries.unit.file.context.scratch.scopes;
  entries.readAt(start);
  let depth = -1;
  do {
    while (depth >= 0 && levels[depth] >= entries.lowestLevel) depth--;
    if (!findHeld(entries, queries, held)) {
      entries.leave(Action.Prune);
      continue;
    }
    let caller = NO_FRAME;
    if (depth >= 0) {
      const file = lines && entries.has(AT.callFile) ? lines.path(entries.get(AT.callFile)) : NO_STRING;
      caller = table.add(
        file,
        entries.get(AT.callLine),
        entries.get(AT.callColumn),
        entries.get(AT.discriminator),
      );
      table.setFunction(caller, names[depth], callers[depth], entryAts[depth]);
    }
    if (++depth > LIMITS.depth) {
      checkLimit("depth", depth, "nesting of inlined calls", { path: entries.unit.info.path });
    }
    levels[depth] = entries.level;
    callers[depth] = caller;
    entryAts[depth] = entries.entryAt;
    const name = names[depth] = functionName(entries);
    // A call counts only within the scope around it, which is skipped unless it holds some address. Otherwise an
    // address's answer would depend on the other addresses of its batch.
    const outerAt = depth > 0 ? entryAts[depth - 1] : 0;
    for (let at = 0; at < held.length; at += 2) {
      for (let query = held.data[at]; query < held.data[at + 1]; query++) {
        if (queries.functions[query] === start && table.entry(queries.frames[query]) >= outerAt) {
          table.setFunction(queries.frames[query], name, caller, entryAts[depth]);
        }
      }
    }
    entries.enter();
  } while (entries.seek(CALLS, 0));
}

/** Fills `held` for the entry just read, and says whether it holds any address. */
function findHeld(entries: EntryReader, { keys, count }: Queries, held: IntList): boolean {
  const { data, length } = rangesOf(entries);
  let total = held.length = 0;
  for (let at = 0; at < length; at += 2) {
    let first = 0;
    for (let to = count; first < to;) {
      const middle = (first + to) >> 1;
      if (keys[middle] < data[at]) first = middle + 1;
      else to = middle;
    }
    let after = first;
    while (after < count && keys[after] < data[at + 1]) after++;
    if (after > first) held.pushPair(first, after);
    // Disjoint ranges hold each query once. Many overlapping ones would take quadratic time.
    if ((total += after - first) > LIMITS.dwarfRangeOverlap * count) entries.fail("an entry's ranges repeat");
  }
  return total > 0;
}
