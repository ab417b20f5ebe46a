import { addWarning, unlessUnreachable } from "../bytes/error.ts";
import { cursorOver } from "../elf/internals.ts";
import type { PcValues } from "./pc_values.ts";
import type { GoTable } from "./table.ts";

/** For each inlined call of a function: its name's offset, and the offset of an instruction at its call site. */
export type InlineTree = Int32Array;

/** The size of runtime.inlinedCall, and where it has the name. The call site follows that. */
const CALL_BEFORE_20 = { bytes: 20, name: 12 };
const CALL = { bytes: 16, name: 4 };
/** So many functions must have sound trees for an address to be taken as the start of function data. */
const TRIAL_FUNCTIONS = 8;
/** Trees lie close together, so they are read in blocks of this size. */
const BLOCK_BYTES = 1 << 16;

/** Reads the lists of inlined calls, which lie outside the table, among the data of functions. */
export class InlineTrees {
  readonly #table: GoTable;
  readonly #blocks = new Map<number, Uint8Array>();
  #base?: [number | undefined];

  constructor(table: GoTable) {
    this.#table = table;
  }

  /** `indexes` is the function's table from address to inlined call. Undefined if the tree cannot be read. */
  of(index: number, indexes: PcValues): InlineTree | undefined {
    const [base] = this.#base ??= [this.#findBase()];
    const tree = base === undefined ? undefined : this.#read(base, index, indexes);
    const { warnings, image } = this.#table;
    if (!tree) addWarning(warnings, `${image.elf.path}: some inlined calls in Go's table cannot be read`);
    return tree;
  }

  #findBase(): number | undefined {
    const table = this.#table;
    if (table.header.layout < 18) return 0;
    const trials: [number, PcValues][] = [];
    for (let index = 0; index < table.count && trials.length < TRIAL_FUNCTIONS; index++) {
      const indexes = table.values(index, table.inlineIndexTable(index));
      if (callCount(indexes) > 0) trials.push([index, indexes.slice()]);
    }
    return table.module.functionData.map(Number)
      .find((base) => trials.every(([index, indexes]) => this.#read(base, index, indexes)));
  }

  #read(base: number, index: number, indexes: PcValues): InlineTree | undefined {
    const table = this.#table;
    const { names, offsets } = table;
    const call = table.header.layout >= 20 ? CALL : CALL_BEFORE_20;
    const [count, size] = [callCount(indexes), offsets[index + 1] - offsets[index]];
    const offset = unlessUnreachable(() => table.inlineTree(index));
    // Each inlined call has an instruction of its own that stands for the call site.
    if (offset === undefined || count > size) return undefined;
    const bytes = this.#bytesAt(base + offset, count * call.bytes);
    if (bytes.length < count * call.bytes) return undefined;
    const cursor = cursorOver(table.image.elf, bytes);
    const tree = new Int32Array(2 * count);
    for (let each = 0; each < count; each++) {
      const name = tree[2 * each] = cursor.seek(each * call.bytes + call.name).u32();
      const site = tree[2 * each + 1] = cursor.u32();
      if (!names[name] || names[name - 1] || site >= size) return undefined;
    }
    return tree;
  }

  #bytesAt(address: number, length: number): Uint8Array {
    const { image } = this.#table;
    const inside = address % BLOCK_BYTES;
    const block = this.#blocks.getOrInsertComputed(
      address - inside,
      (start) => image.read(BigInt(start), BLOCK_BYTES),
    );
    return inside + length <= block.length
      ? block.subarray(inside, inside + length)
      : image.read(BigInt(address), length);
  }
}

function callCount(indexes: PcValues): number {
  let highest = -1;
  for (let at = 0; at < indexes.length; at += 2) highest = Math.max(highest, indexes[at]);
  return highest + 1;
}
