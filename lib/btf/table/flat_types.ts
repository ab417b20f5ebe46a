import { concatBytes, viewOf } from "../../bytes/source.ts";
import { HEAD_WORDS, isComposite } from "./kinds.ts";
import type { TypeTable } from "./table.ts";

/**
 * A table and its base as plain arrays by id, for a writer that visits every type: the table's checked
 * accessors would cost it more than its work. An id must be checked with the table before it is used here.
 */
export interface FlatTypes {
  readonly table: TypeTable;
  readonly kinds: Uint8Array;
  readonly starts: Uint32Array;
  /** Signed, so that V8 keeps them as small integers. Every bitfield is in the form that kind_flag gives. */
  readonly words: Int32Array;
  readonly strings: Uint8Array;
  readonly stringView: DataView;
}

export function flatten(table: TypeTable): FlatTypes {
  const { base } = table;
  const parts = base ? [base, table] : [table];
  const kinds = concatBytes([new Uint8Array(1), ...parts.map((part) => part.kinds)]);
  const starts = new Uint32Array(table.endId);
  for (const part of parts) starts.set(part.starts, part.firstId);
  for (let id = table.firstId; base && id < table.endId; id++) starts[id] += base.words.length;
  const typeBytes = parts.map(({ words }) =>
    new Uint8Array(words.buffer, words.byteOffset, words.byteLength)
  );
  const bytes = base || table.hasNarrowIntegers ? concatBytes(typeBytes) : typeBytes[0];
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  for (let id = 1; table.hasNarrowIntegers && id < table.endId; id++) {
    if (!isComposite(kinds[id]) || table.statedSize(id) * 8 > 0xffffff) continue;
    for (let index = 0; index < table.count(id); index++) {
      words[starts[id] + HEAD_WORDS + index * 3 + 2] = (table.memberBitSize(id, index) << 24) |
        table.memberBitOffset(id, index);
    }
    words[starts[id] + 1] |= 1 << 31;
  }
  const strings = base ? concatBytes([base.strings, table.strings]) : table.strings;
  return { table, kinds, starts, words, strings, stringView: viewOf(strings) };
}
