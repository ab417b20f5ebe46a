import { HashTable } from "../../bytes/tables/hash_table.ts";
import { IntList } from "../../bytes/tables/int_list.ts";

/** Numbers each distinct type and scope, from 1. */
export class Identities {
  readonly #ids = new HashTable();
  readonly #words = new IntList(1024);

  get count(): number {
    return this.#words.length / 4;
  }

  idOf(scope: number, name: number, lineAndTag: number, size: number): number {
    const ids = this.#ids;
    const hash =
      Math.imul(Math.imul(scope, 0x2c1b3c6d) ^ name, 0x01000193) + Math.imul(lineAndTag, 31) + size | 0;
    let slot = ids.find(hash);
    for (let id; (id = ids.valueAt(slot)) !== 0; slot = ids.findNext(slot)) {
      const { data } = this.#words;
      const at = 4 * id - 4;
      if (
        data[at] === scope && data[at + 1] === name && data[at + 2] === lineAndTag && data[at + 3] === size
      ) return id;
    }
    this.#words.pushPair(scope, name);
    this.#words.pushPair(lineAndTag, size);
    ids.insertAt(slot, hash, this.count);
    return this.count;
  }
}
