import { halvesOf } from "../bytes/address.ts";
import { addWarning } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { LIMITS } from "../bytes/limits.ts";
import { FrameTable, NO_FRAME } from "../symbol/frame_table.ts";
import { LineFinder } from "../symbol/line_finder.ts";
import type { LineCode, LineLookup, LineRun } from "../symbol/lookup.ts";
import { NO_STRING, StringPool } from "../symbol/string_pool.ts";
import { InlineTrees } from "./inline_trees.ts";
import { NO_VALUE, type PcValues, valueAt } from "./pc_values.ts";
import { FIELD, type GoTable } from "./table.ts";

/** What is kept of a decoded function. Its three tables follow each other among the decoded pairs. */
const enum Slot {
  IsDecoded,
  Name,
  Tree,
  Files,
  Lines,
  Calls,
  End,
  Count,
}

/** The source lines and inlined calls of a Go program. A function's tables are decoded once, on first use. */
export class GoLines implements LineLookup {
  readonly #table: GoTable;
  readonly #strings = new StringPool();
  readonly #values: PcValues;
  readonly #decoded: Int32Array;
  /** For each entry of the list of files, its path's id, or -1 until that is known. */
  readonly #pathIds: Int32Array;
  readonly #nameAt: (offset: number) => number;
  readonly #pathAt: (offset: number) => number;
  readonly #trees: InlineTrees | undefined;

  constructor(table: GoTable) {
    const place = { path: table.image.elf.path, section: ".gopclntab" };
    this.#table = table;
    this.#values = table.openValues();
    this.#decoded = new Int32Array(table.count * Slot.Count);
    this.#pathIds = new Int32Array(table.fileCount).fill(-1);
    this.#nameAt = this.#strings.idsOf(table.names, place, table.warnings);
    this.#pathAt = this.#strings.idsOf(table.paths, place, table.warnings);
    this.#trees = InlineTrees.of(table);
  }

  frames(addresses: BigUint64Array): FrameTable {
    const table = this.#table;
    const frames = new FrameTable(addresses.length, this.#strings);
    const halves = halvesOf(addresses);
    const [high, low] = [Number(table.start >> 32n), Number(table.start & 0xffffffffn)];
    for (let each = 0; each < addresses.length; each++) {
      const distance = (halves[2 * each + 1] - high) * 2 ** 32 + (halves[2 * each] - low);
      const index = table.functionAt(distance);
      if (index >= 0) {
        frames.innermost[each] = this.#addChain(frames, index, distance - table.offsets[index] | 0);
      }
    }
    return frames;
  }

  findLine(path: string, line: number): LineCode {
    const table = this.#table;
    const finder = new LineFinder(path, line);
    for (let index = 0; index < table.count; index++) {
      checkInterrupt();
      const unit = table.field(index, FIELD.unit);
      const pathOf = (file: number) => this.#strings.text(this.#pathId(unit, file));
      const files = table.values(index, table.field(index, FIELD.files)).slice();
      if (!files.some((file, at) => at % 2 === 0 && finder.wants(pathOf(file)))) continue;
      const lines = table.values(index, table.field(index, FIELD.lines));
      const start = table.start + BigInt(table.offsets[index]);
      // A row ends wherever either table changes.
      for (let offset = 0, file = 0, row = 0; file < files.length && row < lines.length;) {
        const end = Math.min(files[file + 1], lines[row + 1]);
        finder.add(pathOf(files[file]), lines[row], start + BigInt(offset), start + BigInt(end));
        if (files[file + 1] === end) file += 2;
        if (lines[row + 1] === end) row += 2;
        offset = end;
      }
    }
    return finder.result();
  }

  /** The frames of all the code, a function at a time. They change only where one of its tables does. */
  *runs(): Generator<LineRun> {
    const table = this.#table;
    for (let index = 0; index < table.count; index++) {
      checkInterrupt();
      const size = table.room(index);
      if (size <= 0) continue;
      const ends = [
        table.field(index, FIELD.files),
        table.field(index, FIELD.lines),
        table.inlineIndexTable(index),
      ]
        .flatMap((offset) =>
          [...table.values(index, offset)].filter((end, at) => at % 2 === 1 && end < size)
        );
      const keys = Int32Array.from(new Set([0, ...ends])).sort();
      const frames = new FrameTable(keys.length, this.#strings);
      keys.forEach((offset, each) => frames.innermost[each] = this.#addChain(frames, index, offset));
      const address = table.start + BigInt(table.offsets[index]);
      yield { address, size, keys, innermost: frames.innermost, frames };
    }
  }

  /** Adds the frames at an offset in a function, and returns the innermost. Padding has none. */
  #addChain(frames: FrameTable, index: number, offset: number): number {
    const decoded = this.#decoded;
    const own = index * Slot.Count;
    if (decoded[own + Slot.IsDecoded] === 0) this.#decode(index);
    const pairs = this.#values.pairs.data;
    const lines = decoded[own + Slot.Lines];
    const calls = decoded[own + Slot.Calls];
    for (let innermost = NO_FRAME, callee = NO_FRAME, name = NO_STRING, depth = 0;; depth++) {
      const line = valueAt(pairs, lines, calls, offset);
      if (line === NO_VALUE && depth === 0) return NO_FRAME;
      const file = valueAt(pairs, decoded[own + Slot.Files], lines, offset);
      const frame = frames.add(Math.max(NO_STRING, file), Math.max(0, line), 0, 0);
      if (depth === 0) innermost = frame;
      else frames.setFunction(callee, name, frame, 0);
      const number = depth < LIMITS.depth ? valueAt(pairs, calls, decoded[own + Slot.End], offset) : NO_VALUE;
      const call = number < 0 ? -1 : this.#callAt(index, number);
      if (call < 0) {
        frames.setFunction(frame, decoded[own + Slot.Name], NO_FRAME, 0);
        return innermost;
      }
      callee = frame;
      name = this.#nameAt(this.#trees!.name(call));
      offset = this.#trees!.site(call);
    }
  }

  #callAt(index: number, number: number): number {
    const call = this.#trees?.callAt(index, this.#decoded[index * Slot.Count + Slot.Tree], number) ?? -1;
    const { warnings, image } = this.#table;
    if (call < 0) addWarning(warnings, `${image.elf.path}: some inlined calls in Go's table cannot be read`);
    return call;
  }

  #decode(index: number): void {
    const table = this.#table;
    const values = this.#values;
    const decoded = this.#decoded;
    const own = index * Slot.Count;
    const room = table.room(index);
    const files = decoded[own + Slot.Files] = values.pairs.length;
    const lines = decoded[own + Slot.Lines] = values.append(table.field(index, FIELD.files), room);
    const calls = decoded[own + Slot.Calls] = values.append(table.field(index, FIELD.lines), room);
    const end = decoded[own + Slot.End] = values.append(table.inlineIndexTable(index), room);
    const pairs = values.pairs.data;
    const unit = table.field(index, FIELD.unit);
    for (let at = files; at < lines; at += 2) pairs[at] = this.#pathId(unit, pairs[at]);
    decoded[own + Slot.Tree] = end > calls ? this.#trees?.treeOf(index) ?? -1 : -1;
    decoded[own + Slot.Name] = this.#nameAt(table.field(index, FIELD.name));
    decoded[own + Slot.IsDecoded] = 1;
  }

  #pathId(unit: number, file: number): number {
    const ids = this.#pathIds;
    const entry = unit + file;
    if (file < 0 || entry >= ids.length) return NO_STRING;
    return ids[entry] >= 0 ? ids[entry] : ids[entry] = this.#pathAt(this.#table.pathOffset(entry));
  }
}
