import { encodeText } from "../../bytes/text.ts";
import type { TypeTable } from "./table.ts";

const HASHED_BYTES = 96;
const UNDERSCORE = 0x5f;

/**
 * The types of one kind in one table, by name. No name is decoded to build it, and only those are hashed whose
 * first letter has been asked for: most uses look for a few of a kernel's names. It chains buckets of 4 bytes
 * itself: with `HashTable`, a lookup among 1,500,000 types took a third more time and 27 MB more memory.
 */
export class NameIndex {
  readonly #table: TypeTable;
  readonly #ids: readonly number[];
  /** Chains of positions in `#ids`, plus one: by hash, and by first byte for those not yet hashed. */
  readonly #heads: Uint32Array;
  readonly #unhashed = new Uint32Array(256);
  readonly #next: Uint32Array;

  constructor(table: TypeTable, kind: number) {
    const ids = this.#ids = table.idsOfKind(kind);
    const { words, starts, firstId } = this.#table = table;
    const unhashed = this.#unhashed;
    const next = this.#next = new Uint32Array(ids.length);
    this.#heads = new Uint32Array(1 << (32 - Math.clz32(ids.length)));
    ids.forEach((id, position) => {
      const offset = words[starts[id - firstId]];
      const owner = table.ownerOfString(offset);
      const first = owner.strings[offset - owner.firstString] | 0;
      next[position] = unhashed[first];
      unhashed[first] = position + 1;
    });
    unhashed[0] = 0;
  }

  /** Ids among which, in rising order, are all types of this name and of its flavours (`name___suffix`). */
  near(name: string): number[] {
    const bytes = encodeText(name);
    if (this.#unhashed[bytes[0]] > 0) this.#hashAll(bytes[0]);
    const ids: number[] = [];
    const bucket = hashName(bytes, 0) & (this.#heads.length - 1);
    for (let position = this.#heads[bucket]; position > 0; position = this.#next[position - 1]) {
      ids.push(this.#ids[position - 1]);
    }
    return ids;
  }

  #hashAll(first: number): void {
    const table = this.#table;
    for (let position = this.#unhashed[first], following; position > 0; position = following) {
      const offset = table.words[table.starts[this.#ids[position - 1] - table.firstId]];
      const owner = table.ownerOfString(offset);
      const bucket = hashName(owner.strings, offset - owner.firstString) & (this.#heads.length - 1);
      following = this.#next[position - 1];
      this.#next[position - 1] = this.#heads[bucket];
      this.#heads[bucket] = position;
    }
    this.#unhashed[first] = 0;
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
