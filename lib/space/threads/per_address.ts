import { internalsOf } from "../../dso/dso.ts";
import { type Space, stateOf } from "../space.ts";

/**
 * Answers that many frames of many threads share. Those of a binary are dropped when it is searched for again, as
 * it is after a download.
 */
export class PerAddress<T> {
  readonly #spaces = new WeakMap<Space, WeakMap<object, Map<bigint, T>>>();

  get(space: Space, address: bigint, compute: () => T): T {
    const dso = stateOf(space).find(address).region?.image.dso;
    return this.#spaces.getOrInsertComputed(space, () => new WeakMap())
      .getOrInsertComputed(dso ? internalsOf(dso).evidence : space, () => new Map())
      .getOrInsertComputed(address, compute);
  }
}
