import { tolerate } from "../bytes/error.ts";
import { readAddressRanges } from "./aranges.ts";
import { LineHeader } from "./line_header.ts";
import { ROW, runLineProgram } from "./line_table.ts";
import { NOT_FOUND, type RangeIndex, RangeList } from "./range_index.ts";
import type { Unit } from "./unit.ts";
import type { UnitList } from "./unit_list.ts";

/** Finds the unit that has the code at a key. Units are given by number. */
export class UnitFinder {
  /** By unit number. */
  readonly offsets: number[] = [];
  #listed?: RangeIndex;
  #stated?: RangeIndex;
  readonly #numbers = new Map<number, number>();

  constructor(readonly units: UnitList) {}

  /** By .debug_aranges, which is quick to read but may be absent or leave code out. */
  listed(key: number): number {
    return (this.#listed ??= this.#readListed()).find(key);
  }

  /** By what each unit says of itself, for which all of them have to be opened. */
  stated(key: number): number {
    return (this.#stated ??= this.#readStated()).find(key);
  }

  find(key: number): number {
    const number = this.listed(key);
    return number === NOT_FOUND ? this.stated(key) : number;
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

  #readStated(): RangeIndex {
    const ranges = new RangeList();
    const { warnings } = this.units.file.context;
    tolerate(warnings, () => this.units.forEach((unit) => this.#addStated(unit, ranges)));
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
        ranges.add(rows[sequences[at] + ROW.key], rows[sequences[at + 1] + ROW.key], number);
      }
    }
  }
}
