import { unlessUnreachable } from "../bytes/error.ts";
import { viewOf } from "../bytes/source.ts";
import type { GoTable } from "./table.ts";

/** The size of runtime.inlinedCall, and where it has the name. The call site follows that. */
const CALL_BEFORE_20 = { bytes: 20, name: 12 };
const CALL = { bytes: 16, name: 4 };
/** So many functions must have sound trees for an address to be taken as the start of function data. */
const TRIAL_FUNCTIONS = 8;

/** The lists of each function's inlined calls, which lie outside the table, among the data of functions. */
export class InlineTrees {
  readonly #table: GoTable;
  readonly #view: DataView;
  /** What the table gives for a tree at the start of `#view`. */
  readonly #origin: number;
  readonly #call: typeof CALL;
  readonly #isLittle: boolean;

  private constructor(table: GoTable, address: bigint, origin: number) {
    this.#table = table;
    this.#view = viewOf(table.image.read(address));
    this.#origin = origin;
    this.#call = table.header.layout >= 20 ? CALL : CALL_BEFORE_20;
    this.#isLittle = table.image.elf.byteOrder === "little";
  }

  /** Undefined if no place that the module data offers holds the trees. */
  static of(table: GoTable): InlineTrees | undefined {
    const trials: { index: number; calls: number[] }[] = [];
    for (let index = 0; index < table.count && trials.length < TRIAL_FUNCTIONS; index++) {
      const calls = table.values(index, table.inlineIndexTable(index)).filter((call, at) =>
        at % 2 === 0 && call >= 0
      );
      if (calls.length > 0) trials.push({ index, calls: [...calls] });
    }
    // Before Go 1.18 the table has each tree's address, and all trees are in one segment.
    const first = table.header.layout < 18 && trials[0] &&
      unlessUnreachable(() => table.inlineTree(trials[0].index));
    const segment = first ? table.image.segmentStart(BigInt(first)) : undefined;
    const isSound = (trees: InlineTrees) =>
      trials.every(({ index, calls }) =>
        calls.every((call) => trees.callAt(index, trees.treeOf(index), call) >= 0)
      );
    return segment === undefined
      ? table.module.functionData.values().map((address) => new InlineTrees(table, address, 0)).find(isSound)
      : new InlineTrees(table, segment, Number(segment));
  }

  /** Where a function's list is, or -1. */
  treeOf(index: number): number {
    const at = (unlessUnreachable(() => this.#table.inlineTree(index)) ?? -1) - this.#origin;
    return at >= 0 && at < Math.min(this.#view.byteLength, 2 ** 31) ? at : -1;
  }

  /** Where a call of a function's list is, for `name` and `site`; -1 if it makes no sense. */
  callAt(index: number, tree: number, call: number): number {
    const at = tree + call * this.#call.bytes + this.#call.name;
    if (tree < 0 || at + 8 > this.#view.byteLength) return -1;
    const { names } = this.#table;
    const name = this.name(at);
    const startsName = name >= 0 && name < names.length && (name === 0 || names[name - 1] === 0);
    return startsName && this.site(at) >= 0 && this.site(at) < this.#table.room(index) ? at : -1;
  }

  /** Where the called function's name is among the table's names. */
  name(call: number): number {
    return this.#view.getInt32(call, this.#isLittle);
  }

  /** The offset in the function of an instruction whose source line is that of the call. */
  site(call: number): number {
    return this.#view.getInt32(call + 4, this.#isLittle);
  }
}
