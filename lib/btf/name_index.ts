import { encodeText } from "../bytes/text.ts";
import type { TypeTable } from "./table.ts";

const HASHED_BYTES = 96;
const UNDERSCORE = 0x5f;

/** The types of one kind in one table, by name. No name is decoded to build it. */
export class NameIndex {
  /** Chains of positions in `#ids`, plus one. */
  readonly #heads: Uint32Array;
  readonly #next: Uint32Array;
  readonly #ids: readonly number[];

  constructor(table: TypeTable, kind: number) {
    const ids = this.#ids = table.idsOfKind(kind);
    this.#heads = new Uint32Array(2 << (32 - Math.clz32(ids.length)));
    this.#next = new Uint32Array(ids.length);
    for (let position = ids.length; position > 0; position--) {
      const offset = table.word(ids[position - 1], 0);
      if (offset === 0) continue;
      const owner = table.ownerOfString(offset);
      const bucket = hashName(owner.strings, offset - owner.firstString) & (this.#heads.length - 1);
      this.#next[position - 1] = this.#heads[bucket];
      this.#heads[bucket] = position;
    }
  }

  /** Rising ids, among which are all types of this name and of its flavours (`name___suffix`). */
  near(name: string): number[] {
    const ids: number[] = [];
    const bucket = hashName(encodeText(name), 0) & (this.#heads.length - 1);
    for (let position = this.#heads[bucket]; position > 0; position = this.#next[position - 1]) {
      ids.push(this.#ids[position - 1]);
    }
    return ids;
  }
}

/** FNV-1a, up to the first three underscores within the name, so that flavours share a bucket. */
function hashName(bytes: Uint8Array, start: number): number {
  const end = Math.min(bytes.length, start + HASHED_BYTES);
  let hash = 0x811c9dc5 | 0;
  for (let at = start, previous = UNDERSCORE; at < end; at++) {
    const byte = bytes[at];
    if (byte === 0) break;
    if (byte === UNDERSCORE && previous !== UNDERSCORE && bytes[at + 1] === byte && bytes[at + 2] === byte) {
      break;
    }
    hash = Math.imul(hash ^ byte, 0x01000193);
    previous = byte;
  }
  return hash ^ (hash >>> 15);
}
