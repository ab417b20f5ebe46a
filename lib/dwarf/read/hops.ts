import type { Abbreviations } from "./abbreviations.ts";

const enum Limit {
  /** Codes of one byte. */
  Code = 0x80,
  /** Bytes from an entry's start to its end or to its DW_AT_sibling. */
  Distance = 120,
}

/**
 * Skips runs of entries that a walk does not need, such as the types that make up most of a unit. An entry is
 * skipped by its fixed size or by its DW_AT_sibling. The CPU cannot predict which, so the loop has no branch for it.
 */
export class Hops {
  /** By an entry's first byte: twice the distance, plus 1 if a sibling is there; -1 for the others. */
  readonly #hops = new Int32Array(256).fill(-1);
  #abbreviations?: Abbreviations;
  #actions?: Uint8Array;
  #bytes?: Uint8Array;
  #view: DataView = new DataView(new ArrayBuffer(0));

  /** Sets up skipping of the entries, with their children, whose action is at most `lastPassing`. */
  prepare(bytes: Uint8Array, abbreviations: Abbreviations, actions: Uint8Array, lastPassing: number): void {
    if (bytes !== this.#bytes) {
      this.#view = new DataView((this.#bytes = bytes).buffer, bytes.byteOffset, bytes.length);
    }
    if (abbreviations === this.#abbreviations && actions === this.#actions) return;
    const { words, inOrder } = this.#abbreviations = abbreviations;
    this.#actions = actions;
    const hops = this.#hops.fill(-1, 0, Limit.Code);
    for (let code = Math.min(inOrder, Limit.Code - 1); code > 0; code--) {
      const kind = words[4 * code - 4];
      const distance = words[4 * code - 3 + (kind & 1)];
      if (
        distance >= 0 && distance < Limit.Distance &&
        actions[kind >> 1 < actions.length ? kind >> 1 : 0] <= lastPassing
      ) {
        hops[code] = (distance + 1) << 1 | kind & 1;
      }
    }
  }

  /** The position of the first entry, at or after `at`, that cannot be skipped. */
  from(at: number, isLittle: boolean): number {
    const hops = this.#hops;
    const view = this.#view;
    for (const end = view.byteLength - Limit.Distance - 4; at < end;) {
      const hop = hops[view.getUint8(at)];
      if (hop < 0) break;
      const after = at + (hop >> 1);
      const next = after ^ (after ^ view.getInt32(after, isLittle)) & -(hop & 1);
      if (next < after) break;
      at = next;
    }
    return at;
  }
}
