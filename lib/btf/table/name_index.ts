import { encodeText } from "../../bytes/text.ts";
import type { TypeTable } from "./table.ts";

const HASHED_BYTES = 96;
const UNDERSCORE = 0x5f;
const KINDS = 128;
/** Types in one run of the loop, so that V8 compiles it as a function early. */
const RUN = 256;

/**
 * The types of one table, by kind and name. No name is decoded to build it, and only those are hashed whose kind
 * and first letter have been asked for: most uses look for a few of a kernel's names. It chains buckets of 4 bytes
 * itself: with `HashTable`, a lookup among 1,500,000 types took a third more time and 27 MB more memory.
 */
export class NameIndex {
  readonly #table: TypeTable;
  /** Chains of positions in the table, plus one: by hash, and by kind and first byte for those not yet hashed. */
  readonly #heads: Int32Array;
  readonly #unhashed = new Int32Array(KINDS << 8);
  readonly #next: Int32Array;

  constructor(table: TypeTable) {
    const count = table.kinds.length;
    this.#table = table;
    this.#next = new Int32Array(count);
    this.#heads = new Int32Array(1 << (32 - Math.clz32(count >> 2)));
    for (let start = 0; start < count; start += RUN) this.#group(start, Math.min(count, start + RUN));
  }

  /** Candidate ids, rising. They include every type of this name or a flavour of it (`name___suffix`). */
  near(name: string, kind: number): number[] {
    const bytes = encodeText(name);
    if (bytes[0] > 0) this.#hashGroup(kind << 8 | bytes[0]);
    const { kinds, firstId } = this.#table;
    const ids: number[] = [];
    const bucket = hashName(bytes, 0) & (this.#heads.length - 1);
    for (let position = this.#heads[bucket]; position > 0; position = this.#next[position - 1]) {
      if (kinds[position - 1] === kind) ids.push(firstId + position - 1);
    }
    return ids;
  }

  #group(start: number, end: number): void {
    const table = this.#table;
    const { kinds, words, starts, strings, firstString } = table;
    const next = this.#next;
    const unhashed = this.#unhashed;
    for (let index = start; index < end; index++) {
      const offset = words[starts[index]];
      const first = offset >= firstString ? strings[offset - firstString] : firstByteInBase(table, offset);
      const group = kinds[index] << 8 | first;
      next[index] = unhashed[group];
      unhashed[group] = index + 1;
    }
  }

  #hashGroup(group: number): void {
    const table = this.#table;
    for (let position = this.#unhashed[group], following; position > 0; position = following) {
      const offset = table.words[table.starts[position - 1]];
      const owner = table.ownerOfString(offset);
      const bucket = hashName(owner.strings, offset - owner.firstString) & (this.#heads.length - 1);
      following = this.#next[position - 1];
      this.#next[position - 1] = this.#heads[bucket];
      this.#heads[bucket] = position;
    }
    this.#unhashed[group] = 0;
  }
}

function firstByteInBase(table: TypeTable, offset: number): number {
  const owner = table.ownerOfString(offset);
  return owner.strings[offset - owner.firstString];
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
