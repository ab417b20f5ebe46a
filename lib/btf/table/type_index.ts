import { type ErrorPlace, ObjscopeError } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import type { BtfParts } from "./header.ts";
import { EXTRA_WORDS, HEAD_WORDS, ITEM_WORDS } from "./kinds.ts";

/** Types in one run of the loop, so that V8 compiles it as a function early. */
const RUN = 256;

/** Finds where each type's record starts. Records differ in length, so all of them must be walked. */
export function indexTypes(words: Uint32Array, { layout, typesOffset }: BtfParts, place: ErrorPlace) {
  const fixedWords = new Uint8Array(128);
  const itemWords = new Uint8Array(128);
  for (let kind = 1; kind < 128; kind++) {
    const isKnown = kind < EXTRA_WORDS.length;
    if (!isKnown && (kind * 4 + 4 > layout.length || (layout[kind * 4] | layout[kind * 4 + 1]) % 4)) continue;
    fixedWords[kind] = HEAD_WORDS + (isKnown ? EXTRA_WORDS[kind] : layout[kind * 4] / 4);
    itemWords[kind] = isKnown ? ITEM_WORDS[kind] : layout[kind * 4 + 1] / 4;
  }
  const starts = new Uint32Array(Math.floor(words.length / HEAD_WORDS) + 1);
  const kinds = new Uint8Array(starts.length);
  let count = 0;
  for (let next; (next = walk(words, fixedWords, itemWords, starts, kinds, count)) > count;) count = next;

  const end = starts[count];
  if (end !== words.length) {
    const where = { ...place, offset: typesOffset + starts[end > words.length ? count - 1 : count] * 4 };
    if (end + HEAD_WORDS > words.length) throw new ObjscopeError("malformed", "truncated BTF type", where);
    throw new ObjscopeError("unsupported", `unknown BTF kind ${(words[end + 1] >>> 24) & 0x7f}`, where);
  }
  checkLimit("records", count, "the number of BTF types", place);
  return { starts: starts.subarray(0, count), kinds: kinds.subarray(0, count) };
}

/** Indexes a run of types from `first`, whose start is known, and returns the next type to index. */
function walk(
  words: Uint32Array,
  fixedWords: Uint8Array,
  itemWords: Uint8Array,
  starts: Uint32Array,
  kinds: Uint8Array,
  first: number,
): number {
  let index = first;
  for (let at = starts[first]; index < first + RUN && at + HEAD_WORDS <= words.length;) {
    const info = words[at + 1] | 0;
    const kind = (info >> 24) & 0x7f;
    if (fixedWords[kind] === 0) break;
    kinds[index] = kind;
    starts[++index] = at += fixedWords[kind] + itemWords[kind] * (info & 0xffffff);
  }
  return index;
}
