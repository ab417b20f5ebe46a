import { halvesOf } from "../bytes/address.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { LIMITS } from "../bytes/limits.ts";
import { FrameTable, NO_FRAME } from "../symbol/frame_table.ts";
import { LineFinder } from "../symbol/line_finder.ts";
import type { LineCode, LineLookup } from "../symbol/lookup.ts";
import { NO_STRING, StringPool } from "../symbol/string_pool.ts";
import { type InlineTree, InlineTrees } from "./inline_trees.ts";
import { NO_VALUE, type PcValues, valueAt } from "./pc_values.ts";
import { FIELD, type GoTable } from "./table.ts";

/** A function's tables, decoded once so that each address is a binary search. */
interface Decoded {
  readonly name: number;
  /** Its values are ids of paths in the string pool. */
  readonly files: PcValues;
  readonly lines: PcValues;
  readonly inlineIndexes: PcValues;
  /** Its names are ids in the string pool. */
  readonly tree: InlineTree | undefined;
}

/** The source lines and inlined calls of a Go program. */
export class GoLines implements LineLookup {
  readonly #table: GoTable;
  readonly #trees: InlineTrees;
  readonly #strings = new StringPool();
  readonly #decoded: (Decoded | undefined)[];
  readonly #nameAt: (offset: number) => number;
  readonly #pathAt: (offset: number) => number;

  constructor(table: GoTable) {
    this.#table = table;
    this.#trees = new InlineTrees(table);
    this.#decoded = new Array(table.count);
    const place = { path: table.image.elf.path, section: ".gopclntab" };
    this.#nameAt = this.#strings.idsOf(table.names, place, table.warnings);
    this.#pathAt = this.#strings.idsOf(table.paths, place, table.warnings);
  }

  frames(addresses: BigUint64Array): FrameTable {
    const table = this.#table;
    const frames = new FrameTable(addresses.length, this.#strings);
    const halves = halvesOf(addresses);
    const [high, low] = [Number(table.start >> 32n), Number(table.start & 0xffffffffn)];
    for (let each = 0; each < addresses.length; each++) {
      const distance = (halves[2 * each + 1] - high) * 2 ** 32 + (halves[2 * each] - low);
      const index = table.functionAt(distance);
      if (index < 0) continue;
      const decoded = this.#decoded[index] ??= this.#decode(index);
      frames.innermost[each] = addChain(frames, decoded, distance - table.offsets[index]);
    }
    return frames;
  }

  findLine(path: string, line: number): LineCode {
    const table = this.#table;
    const finder = new LineFinder(path, line);
    for (let index = 0; index < table.count; index++) {
      checkInterrupt();
      const files = this.#filesOf(index);
      if (!files.some((id, at) => at % 2 === 0 && finder.wants(this.#strings.text(id)))) continue;
      const lines = table.values(index, table.field(index, FIELD.lines));
      const start = table.start + BigInt(table.offsets[index]);
      // A row ends wherever either table changes.
      for (let offset = 0, file = 0, row = 0; file < files.length && row < lines.length;) {
        const end = Math.min(files[file + 1], lines[row + 1]);
        finder.add(this.#strings.text(files[file]), lines[row], start + BigInt(offset), start + BigInt(end));
        if (files[file + 1] === end) file += 2;
        if (lines[row + 1] === end) row += 2;
        offset = end;
      }
    }
    return finder.result();
  }

  #decode(index: number): Decoded {
    checkInterrupt();
    const table = this.#table;
    const inlineIndexes = table.values(index, table.inlineIndexTable(index)).slice();
    const hasCalls = inlineIndexes.some((value, at) => at % 2 === 0 && value >= 0);
    const tree = hasCalls ? this.#trees.of(index, inlineIndexes) : undefined;
    for (let at = 0; tree && at < tree.length; at += 2) tree[at] = this.#nameAt(tree[at]);
    return {
      name: this.#nameAt(table.field(index, FIELD.name)),
      files: this.#filesOf(index),
      lines: table.values(index, table.field(index, FIELD.lines)).slice(),
      inlineIndexes,
      tree,
    };
  }

  #filesOf(index: number): PcValues {
    const table = this.#table;
    const files = table.values(index, table.field(index, FIELD.files)).slice();
    for (let at = 0; at < files.length; at += 2) files[at] = this.#pathAt(table.pathOffset(index, files[at]));
    return files;
  }
}

/** Adds the frames at an offset in a function, and returns the innermost. Padding has none. */
function addChain(
  frames: FrameTable,
  { name, files, lines, inlineIndexes, tree }: Decoded,
  at: number,
): number {
  const addFrame = (offset: number) =>
    frames.add(Math.max(NO_STRING, valueAt(files, offset)), Math.max(0, valueAt(lines, offset)), 0, 0);
  if (valueAt(lines, at) === NO_VALUE) return NO_FRAME;
  const innermost = addFrame(at);
  let frame = innermost;
  for (
    let depth = 0, call;
    tree && depth < LIMITS.depth && (call = valueAt(inlineIndexes, at)) >= 0;
    depth++
  ) {
    const caller = addFrame(at = tree[2 * call + 1]);
    frames.setFunction(frame, tree[2 * call], caller, 0);
    frame = caller;
  }
  frames.setFunction(frame, name, NO_FRAME, 0);
  return innermost;
}
