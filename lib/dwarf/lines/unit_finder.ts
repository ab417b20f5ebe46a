import { tolerate } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { readAddressRanges } from "./aranges.ts";
import { LineHeader } from "./header.ts";
import { Row, runLineProgram } from "./table.ts";
import { type RangeIndex, RangeList } from "./range_index.ts";
import type { Unit } from "../read/unit.ts";
import type { UnitList } from "../read/unit_list.ts";

/**
 * Compilers list either all of a unit's code in .debug_aranges or none of it. When an address is not listed, the
 * listed units are still checked for it, unless there are more of them than this.
 */
const MOST_RECHECKED = 256;

/** Finds the unit that has the code at a key. Units are given by number. */
export class UnitFinder {
  /** Each unit's offset in .debug_info, by unit number. */
  readonly offsets: number[] = [];
  #listed?: RangeIndex;
  #stated?: RangeIndex;
  /** The ranges that the first `#statedCount` units state. */
  readonly #statedRanges = new RangeList();
  #statedCount = 0;
  #unchecked?: ReadonlySet<number>;
  readonly #numbers = new Map<number, number>();

  constructor(readonly units: UnitList) {}

  /** Unit numbers by key, from .debug_aranges, which is quick to read but may be absent or leave code out. */
  get listed(): RangeIndex {
    return this.#listed ??= this.#readListed();
  }

  /** Unit numbers by key, from each unit's root entry or line table. This opens every unit. */
  get stated(): RangeIndex {
    if (!this.#stated) this.readStatedUpTo(Infinity);
    return this.#stated ??= this.#statedRanges.index("first");
  }

  /** Does the work of `stated` as far as an offset, so that a batch needs one pass over a compressed section. */
  readStatedUpTo(last: number): void {
    const { warnings } = this.units.file.context;
    this.#unchecked ??= new Set(
      this.listed.count > 0 && this.offsets.length > MOST_RECHECKED ? this.offsets : [],
    );
    while (!this.#stated) {
      checkInterrupt();
      const header = tolerate(warnings, () => this.units.headerAt(this.#statedCount));
      if (!header || header.offset > last) return;
      this.#statedCount++;
      if (header.isTypeUnit || this.#unchecked.has(header.offset)) continue;
      tolerate(warnings, () => this.#addStated(this.units.at(header.offset), this.#statedRanges));
    }
  }

  /** The offset of a key's unit. */
  find(key: number): number | undefined {
    const [keys, numbers] = [Int32Array.of(key), new Int32Array(1)];
    if (this.listed.findAll(keys, 1, numbers) === 0) this.stated.findAll(keys, 1, numbers);
    return this.offsets[numbers[0]];
  }

  #numberOf(offset: number): number {
    let number = this.#numbers.get(offset);
    if (number === undefined) this.#numbers.set(offset, number = this.offsets.push(offset) - 1);
    return number;
  }

  #readListed(): RangeIndex {
    const { file } = this.units;
    const ranges = new RangeList();
    const add = (start: number, end: number, offset: number) =>
      ranges.add(start, end, this.#numberOf(offset));
    tolerate(file.context.warnings, () => readAddressRanges(file, add));
    // Each unit that uses an inline function or a template may claim the one copy that the linker kept.
    return ranges.index("first");
  }

  #addStated(unit: Unit, ranges: RangeList): void {
    const number = this.#numberOf(unit.header.offset);
    const stated = unit.ranges;
    if (stated) {
      for (let at = 0; at < stated.length; at += 2) ranges.add(stated[at], stated[at + 1], number);
    } else if (unit.lineOffset >= 0 && !unit.isPartial) {
      // DWARF 2 has no way to state several ranges.
      const { rows, sequences } = runLineProgram(new LineHeader(unit));
      for (let at = 0; at < sequences.length; at += 2) {
        ranges.add(rows[sequences[at] + Row.Key], rows[sequences[at + 1] + Row.Key], number);
      }
    }
  }
}
