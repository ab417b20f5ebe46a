// Assembles BTF by hand, for what no compiler writes.
import { tableOf } from "../../lib/btf/store.ts";
import { concatBytes } from "../../lib/bytes/source.ts";
import { KIND_NAMES } from "../../lib/btf/table/kinds.ts";

/**
 * Each type is `[kind, name, sizeOrType, items, { extra, flag }]`. An item is a list of words, and `extra` the
 * words before the items. A string among them stands for its offset. With `base`, a Btf, the blob is split.
 */
export function buildBtf(types, { base, layout } = {}) {
  const firstString = base ? tableOf(base).strings.length : 0;
  const offsets = new Map([["", 0]]);
  let strings = base ? "" : "\0";
  const word = (value) => {
    if (typeof value !== "string") return value;
    if (!offsets.has(value)) {
      offsets.set(value, firstString + strings.length);
      strings += `${value}\0`;
    }
    return offsets.get(value);
  };
  const words = types.flatMap(([kind, name, sizeOrType, items = [], { extra = [], flag = 0 } = {}]) => {
    const number = typeof kind === "number" ? kind : KIND_NAMES.indexOf(kind);
    return [name, (flag << 31) | (number << 24) | items.length, sizeOrType, ...extra, ...items.flat()].map(
      word,
    );
  });
  const typeBytes = words.length * 4;
  const header = [0x0001eb9f, layout ? 32 : 24, 0, typeBytes, typeBytes, strings.length];
  if (layout) header.push(typeBytes + strings.length, layout.length);
  return concatBytes([
    new Uint8Array(new Uint32Array([...header, ...words]).buffer),
    Uint8Array.from(strings, (character) => character.charCodeAt(0)),
    new Uint8Array(layout ?? []),
  ]);
}

export const INT = ["int", "int", 4, [], { extra: [(1 << 24) | 32] }];

export function arrayOf(element, length) {
  return ["array", "", 0, [], { extra: [element, 1, length] }];
}

/** `count` types: structs, and the pointer that each has to itself. */
export function manyTypes(count) {
  const types = [INT];
  for (let index = 0; index < count / 2; index++) {
    const id = types.length + 1;
    types.push(["struct", `record_${index}`, 16, [["count", 1, 0], ["next", id + 1, 64]]], ["ptr", "", id]);
  }
  return buildBtf(types);
}
