import { TAG } from "../read/constants.ts";
import { Action, type EntryReader, policy } from "../read/entry.ts";
import type { RangeIndex } from "./range_index.ts";
import { rangesOf } from "../read/ranges.ts";

/** DW_LANG_C89, C, C99, C11 and C17: no function is defined inside one of their types. */
const C_LANGUAGES = [0x01, 0x02, 0x0c, 0x1d, 0x2c];

export const BLOCK_TAGS = [TAG.lexicalBlock, TAG.tryBlock, TAG.catchBlock, TAG.withStatement];
const SPACES = [TAG.namespace, TAG.module];
const BODIES = [...SPACES, ...BLOCK_TAGS, TAG.subprogram, TAG.inlinedSubroutine];
const TYPES = [TAG.class, TAG.structure, TAG.union, TAG.interface, TAG.enumeration];
const [QUICK, THOROUGH_IN_C, THOROUGH] = [SPACES, BODIES, [...BODIES, ...TYPES]]
  .map((tags) => policy(Action.Skip, tags, TAG.subprogram));

/**
 * Maps code keys to the position of their function's entry. Unless `isThorough`, the walk skips types and function
 * bodies wherever it can, and so may miss lambdas, members of local classes and nested functions.
 */
export function indexFunctions(entries: EntryReader, isThorough: boolean): RangeIndex {
  const { language, header, file } = entries.unit;
  const actions = !isThorough ? QUICK : C_LANGUAGES.includes(language) ? THOROUGH_IN_C : THOROUGH;
  const found = file.context.scratch.functionRanges;
  found.clear();
  entries.readAt(header.rootAt);
  entries.enter();
  // Some producers close the root's children early, so only the unit's end ends the walk.
  while (entries.seek(actions, -0x3fffffff)) {
    const { data, length } = rangesOf(entries);
    for (let at = 0; at < length; at += 2) found.add(data[at], data[at + 1], entries.entryAt);
    if (isThorough) entries.enter();
    else entries.leave(Action.Skip);
  }
  // Aliases in assembly are functions with the same code. Other tools name the last.
  return found.index("last");
}
