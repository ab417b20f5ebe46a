// Every answer that the DWARF can give, for an index. The answer can change only at a key where a row, a function,
// an inlined call or a unit starts or ends, so those keys are marked and then looked up in the usual way.
import { tolerate } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import { FrameTable } from "../../symbol/frame_table.ts";
import type { LineRun } from "../../symbol/lookup.ts";
import type { Dwarf } from "../dwarf.ts";
import { rangesOf } from "../read/ranges.ts";
import type { DecodedUnit } from "./decoded_unit.ts";
import { NOT_FOUND, type RangeIndex } from "./range_index.ts";
import { CALLS } from "./scopes.ts";
import { Row } from "./table.ts";

/** A set of keys, as one bit for each. */
class Marks {
  readonly #bits: Int32Array;

  constructor(readonly limit: number) {
    this.#bits = new Int32Array((limit >>> 5) + 1);
  }

  /** Marks every `stride`th word from `first` up to `end`. */
  addAll(words: Int32Array, first: number, end: number, stride: number): void {
    const bits = this.#bits;
    for (let at = first; at < end; at += stride) {
      if (words[at] >= 0 && words[at] <= this.limit) bits[words[at] >> 5] |= 1 << words[at];
    }
  }

  addPieces({ pieces, count }: RangeIndex): void {
    this.addAll(pieces, 0, 2 * count, 2);
  }

  /** Appends `start` and the marked keys between it and `end`. */
  list(start: number, end: number, keys: IntList): void {
    keys.push(start);
    for (let word = start >> 5; word <= end - 1 >> 5; word++) {
      for (let bits = this.#bits[word]; bits !== 0; bits &= bits - 1) {
        const key = word << 5 | 31 - Math.clz32(bits & -bits);
        if (key > start && key < end) keys.push(key);
      }
    }
  }
}

/** The answers for all of the code, unit by unit. Each run is valid until the next is asked for. */
export function* lineRuns(dwarf: Dwarf): Generator<LineRun> {
  dwarf.context.startLookup();
  const spanKeys = dwarf.context.code.spanKeys();
  // Marks that an earlier unit left cost a lookup and change nothing, so they are not cleared.
  const marks = new Marks(spanKeys.at(-1)!);
  const table = new FrameTable(0, dwarf.context.strings);
  const [keys, functions, frames] = [new IntList(), new IntList(), new IntList()];
  for (const [offset, pieces] of piecesByUnit(dwarf, spanKeys)) {
    checkInterrupt();
    const decoded = dwarf.decode(offset, false)!;
    markChanges(decoded, marks);
    keys.length = 0;
    const firsts = pieces.map(([start, end]) => {
      const first = keys.length;
      marks.list(start, end, keys);
      return first;
    });
    const count = keys.length;
    table.clear();
    decoded.resolve({
      keys: keys.data,
      functions: functions.reserve(count),
      frames: frames.reserve(count),
      count,
    }, table);
    for (const [index, [start, end]] of pieces.entries()) {
      const [first, after] = [firsts[index], firsts[index + 1] ?? count];
      yield {
        address: dwarf.addressOf(start),
        size: end - start,
        keys: keys.data.subarray(first, after),
        innermost: frames.data.subarray(first, after),
        frames: table,
      };
    }
  }
}

/** For each unit's offset, in the order of the file, the ranges of keys for which `Dwarf.frames` asks that unit. */
function piecesByUnit(dwarf: Dwarf, spanKeys: Int32Array): [number, [start: number, end: number][]][] {
  const { listed, stated, offsets } = dwarf.finder;
  const marks = new Marks(spanKeys.at(-1)!);
  marks.addAll(spanKeys, 0, spanKeys.length, 1);
  marks.addPieces(listed);
  marks.addPieces(stated);
  const keys = new IntList();
  marks.list(0, marks.limit, keys);
  const [listedUnits, statedUnits] = [listed, stated].map((index) => {
    const numbers = new Int32Array(keys.length);
    index.findAll(keys.data, keys.length, numbers);
    return numbers;
  });
  const isUsable = (number: number) =>
    number !== NOT_FOUND && tolerate(dwarf.context.warnings, () => dwarf.units.at(offsets[number]));
  const byUnit = new Map<number, [number, number][]>();
  for (let at = 0; at < keys.length; at++) {
    const number = [listedUnits[at], statedUnits[at]].find(isUsable);
    if (number === undefined) continue;
    const [start, end] = [keys.data[at], at + 1 < keys.length ? keys.data[at + 1] : marks.limit];
    if (!byUnit.has(offsets[number])) byUnit.set(offsets[number], []);
    const pieces = byUnit.get(offsets[number])!;
    if (pieces.at(-1)?.[1] === start && !spanKeys.includes(start)) pieces.at(-1)![1] = end;
    else pieces.push([start, end]);
  }
  return [...byUnit].sort(([a], [b]) => a - b);
}

function markChanges(decoded: DecodedUnit, marks: Marks): void {
  const { lines } = decoded;
  if (lines) marks.addAll(lines.rows, Row.Key, lines.rows.length, Row.Fields);
  const starts = new Set<number>();
  for (const index of [decoded.functions(false), decoded.functions(true)]) {
    if (!index) continue;
    marks.addPieces(index);
    for (let at = 1; at < 2 * index.count; at += 2) starts.add(index.pieces[at]);
  }
  starts.delete(NOT_FOUND);
  for (const start of starts) {
    tolerate(decoded.unit.file.context.warnings, () => markCalls(decoded, start, marks));
  }
}

function markCalls(decoded: DecodedUnit, start: number, marks: Marks): void {
  const entries = decoded.entries();
  entries.readAt(start);
  do {
    const { data, length } = rangesOf(entries);
    marks.addAll(data, 0, length, 1);
    entries.enter();
  } while (entries.seek(CALLS, 0));
}
