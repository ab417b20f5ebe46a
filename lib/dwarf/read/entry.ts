import { AT } from "./constants.ts";
import { FORM, formOf, readVariable } from "./forms.ts";
import { Hops } from "./hops.ts";
import { Scanner } from "./scanner.ts";
import type { Unit } from "./unit.ts";

/** What `EntryReader.seek` does at an entry. */
export const enum Action {
  /** Skip the entry's children if it has DW_AT_sibling; otherwise visit them. */
  Skip,
  /** Never stop at any of the entry's children. */
  Prune,
  Descend,
  Stop,
}

const enum Fixed {
  /** Tags from here on are all treated as tag 0 is. */
  PolicyTags = 0x40,
  NoLevel = 0x3fffffff,
  AddressForm = 0x01,
}

/** An action for each tag. With `stopTag`, `seek` stops at the entries of that tag that have addresses. */
export function policy(usual: Action, descendTags: readonly number[], stopTag: number): Uint8Array {
  const actions = new Uint8Array(2 * Fixed.PolicyTags).fill(usual);
  for (const tag of descendTags) actions.fill(Action.Descend, 2 * tag, 2 * tag + 2);
  actions[2 * stopTag + 1] = Action.Stop;
  return actions;
}

/** Walks the entries of one unit. Positions count from the unit's start, as its references do. */
export class EntryReader {
  unit!: Unit;
  bytes: Uint8Array = new Uint8Array();
  at = 0;
  /** How deep in the tree `at` is, below where the walk began. */
  level = 0;
  /**
   * The lowest level that the last `seek` passed through. Entries opened at that level or deeper have ended.
   */
  lowestLevel = 0;
  /** The position of the entry that was reached last. */
  entryAt = 0;
  /** The forms of the current entry's attributes, by `AT` slot. */
  readonly forms: Uint8Array = new Uint8Array(32);
  /** The attributes' values by `AT` slot: 32 low words, then 32 high words. */
  readonly #values = new Int32Array(64);
  #present = 0;
  #record = 0;
  /** Entries at this level or deeper are being skipped. */
  #prunedLevel: number = Fixed.NoLevel;
  readonly #hops = new Hops();
  readonly #scanner = new Scanner(this.bytes, true);

  /** Starts on a unit. `bytes` is the whole unit, including its header. */
  open(unit: Unit, bytes: Uint8Array): this {
    this.unit = unit;
    this.#scanner.bytes = this.bytes = bytes;
    this.#scanner.isLittle = unit.file.isLittle;
    return this;
  }

  fail(cause: string): never {
    return this.unit.info.fail(this.unit.header.offset + this.entryAt, cause);
  }

  /** Reads the entry at `at`, begins a walk there, and returns its tag. */
  readAt(at: number): number {
    const scanner = this.#scanner;
    this.entryAt = scanner.at = at;
    const code = scanner.uleb();
    this.#record = code === 0 ? this.fail("a reference leads to no entry") : this.#recordOf(code);
    this.at = scanner.at;
    this.level = 0;
    this.#prunedLevel = Fixed.NoLevel;
    this.#read();
    return this.unit.abbreviations.words[this.#record] >> 2;
  }

  has(slot: number): boolean {
    return (this.#present & 1 << slot) !== 0;
  }

  /** The attribute's value, or 0. DW_FORM_addr gives a key, and a string its position. */
  get(slot: number): number {
    if ((this.#present & 1 << slot) === 0) return 0;
    const low = this.#values[slot];
    const high = this.#values[32 + slot];
    return high === low >> 31 ? low : (high >>> 0) * 2 ** 32 + (low >>> 0);
  }

  /** Goes on into the children of the entry just read, if it has any. */
  enter(): void {
    this.level += this.unit.abbreviations.words[this.#record] & 1;
  }

  /** Skips the children of the entry just read, as far as the action allows. */
  leave(action: Action): void {
    if ((this.unit.abbreviations.words[this.#record] & 1) === 0) return;
    const form = this.forms[AT.sibling];
    if (this.has(AT.sibling) && form >= FORM.ref1 && form <= FORM.refUdata) {
      const target = this.get(AT.sibling);
      this.at = target < this.at || target > this.bytes.length ? this.fail("bad DW_AT_sibling") : target;
    } else if (++this.level < this.#prunedLevel && action === Action.Prune) this.#prunedLevel = this.level;
  }

  /**
   * Reads the next entry at which the policy stops, after which the caller must `enter` or `leave` it. False
   * at the unit's end, and when the walk is back at `lastLevel`. Most of a unit's time is spent here.
   */
  seek(actions: Uint8Array, lastLevel: number): boolean {
    const { bytes } = this;
    const { words, inOrder } = this.unit.abbreviations;
    const { isLittle } = this.unit.file;
    const end = bytes.length;
    let { at, level } = this;
    let prunedLevel = this.#prunedLevel;
    let lowestLevel = level;
    const hops = this.#hops;
    hops.prepare(bytes, this.unit.abbreviations, actions, Action.Prune);
    while (level > lastLevel && (at = hops.from(at, isLittle)) < end) {
      const entryAt = at;
      let code = bytes[at++];
      if (code === 0) {
        if (level-- === prunedLevel) prunedLevel = Fixed.NoLevel;
        lowestLevel = Math.min(lowestLevel, level);
        continue;
      }
      if (code >= 0x80) {
        this.#scanner.at = entryAt;
        code = this.#scanner.uleb();
        at = this.#scanner.at;
      }
      this.entryAt = entryAt;
      const record = code <= inOrder && code > 0 ? (code - 1) << 2 : this.#recordOf(code);
      const kind = words[record];
      const action = level >= prunedLevel
        ? Action.Prune
        : actions[kind < 4 * Fixed.PolicyTags ? kind >> 1 : 0];
      const size = words[record + 1];
      const sibling = words[record + 2];
      if (sibling >= 0 && action < Action.Descend && (kind & 1) !== 0 && at + sibling + 4 <= end) {
        at += sibling;
        const target = isLittle
          ? bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24
          : bytes[at] << 24 | bytes[at + 1] << 16 | bytes[at + 2] << 8 | bytes[at + 3];
        at = target <= at || target > end ? this.fail("bad DW_AT_sibling") : target;
      } else if (size >= 0 && action !== Action.Stop && ((kind & 1) === 0 || action === Action.Descend)) {
        at += size;
        level += kind & 1;
      } else {
        this.at = at;
        this.level = level;
        this.lowestLevel = lowestLevel;
        this.#prunedLevel = prunedLevel;
        this.#record = record;
        this.#read();
        if (action === Action.Stop) return true;
        if (action === Action.Descend) this.enter();
        else this.leave(action);
        ({ at, level } = this);
        prunedLevel = this.#prunedLevel;
      }
    }
    if (at > end) this.fail("truncated entry");
    return false;
  }

  #recordOf(code: number): number {
    const record = code > 0 ? this.unit.abbreviations.find(code) : -1;
    return record < 0 ? this.fail(`unknown abbreviation ${code}`) : record;
  }

  /** Runs the steps of the entry's abbreviation. */
  #read(): void {
    const { bytes, forms, unit } = this;
    const { words, stepsAt } = unit.abbreviations;
    const { isLittle } = unit.file;
    const values = this.#values;
    let at = this.at;
    let present = 0;
    for (let step = stepsAt + words[this.#record + 3];;) {
      const word = words[step++];
      const form = word & 63;
      const slot = word >> 6 & 31;
      const size = (word >> 11 & 31) - 1;
      at += word >> 16;
      if (at + size > bytes.length + (form === 0 ? -1 : 0)) this.fail("truncated entry");
      if (form === 0) break;
      present |= 1 << slot;
      forms[slot] = form;
      let low = 0;
      let high = 0;
      if (size === 1) low = bytes[at];
      else if (size === 0) high = (low = form === FORM.implicitConst ? words[step++] : 1) >> 31;
      else if (size < 0 || size > 8 || !isLittle) {
        at = this.#readSlowly(at, slot, form);
        continue;
      } else if (size < 4) low = bytes[at] | bytes[at + 1] << 8 | (size === 3 ? bytes[at + 2] << 16 : 0);
      else {
        low = bytes[at] | bytes[at + 1] << 8 | bytes[at + 2] << 16 | bytes[at + 3] << 24;
        if (size === 8) high = bytes[at + 4] | bytes[at + 5] << 8 | bytes[at + 6] << 16 | bytes[at + 7] << 24;
      }
      if (form === Fixed.AddressForm) high = (low = unit.code.key(high, low)) >> 31;
      values[slot] = low;
      values[32 + slot] = high;
      at += size;
    }
    this.#present = present;
    this.at = at;
  }

  /** Reads an attribute of any form, in either byte order, and returns where it ends. */
  #readSlowly(at: number, slot: number, given: number): number {
    const scanner = this.#scanner;
    scanner.at = at;
    const form = this.forms[slot] = given === FORM.indirect ? formOf(scanner.uleb()) : given;
    const size = this.unit.formSizes[form];
    let value = 0;
    if (size < 0) value = readVariable(scanner, form);
    else if (form === FORM.addr) value = scanner.key(size, this.unit.code);
    else if (size > 0 && size <= 8) value = scanner.unsigned(size);
    else scanner.at += size;
    if (Number.isNaN(value)) this.fail("an attribute has an unknown form");
    this.#values[slot] = value;
    this.#values[32 + slot] = Math.floor(value / 2 ** 32);
    return scanner.at;
  }
}
