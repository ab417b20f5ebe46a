import { HashTable } from "../../bytes/tables/hash_table.ts";
import { PrefixTree } from "../../bytes/tables/prefix_tree.ts";
import type { ProfileFrame } from "../../profile/model/stack.ts";
import type { FunctionKind } from "../../viewer/schema.ts";
import type { Rows } from "./rows.ts";
import { shortNames } from "../../demangle/short_names.ts";
import { stableName } from "../../demangle/stable_name.ts";
import { frameLabel } from "./stack_paths.ts";

/** Gives the name that a frame's function goes by, and a key that is equal for all of that function's frames. */
export type Identify = (frame: ProfileFrame) => { readonly name: string; readonly key: string };

export const byName: Identify = ({ name, dso }) => ({ name, key: `${dso}\0${name}` });

/** Stands in a stack for the callers that were left out to keep a page small. */
export const OMITTED: ProfileFrame = {
  name: "[rare callers]",
  symbol: "[rare callers]",
  dso: "",
  buildId: null,
  address: null,
  file: null,
  line: null,
  isInlined: false,
  kind: "user",
  trust: "verified",
};

export function kindOf(frame: ProfileFrame): FunctionKind {
  if (frame.name === OMITTED.name && frame.dso === "") return "omitted";
  // Such as [not started yet], which stands for time that has no stack.
  if (frame.kind === "kernel" && frame.dso === "[unknown]" && frame.name.startsWith("[")) return "unnamed";
  return frame.symbol === null ? "unnamed" : frame.isInlined ? "inlined" : frame.kind;
}

/** A label for each function that is as short as it can be while it still tells the functions apart. */
export function labelsOf(functions: readonly ProfileFrame[]): string[] {
  const short = shortNames(functions.flatMap(({ symbol, name }) => symbol === null ? [] : name));
  return functions.map((frame) => short.get(frame.name) ?? frameLabel(frame));
}

/** Stacks whose steps are functions. The stacks of several tables can be added, to compare them. */
export class FunctionStacks {
  readonly tree = new PrefixTree();
  /** One frame for each function. It is inlined only if all of the function's frames are. */
  readonly functions: ProfileFrame[] = [];
  readonly #ids = new Map<string, number>();

  constructor(readonly identify: Identify = byName) {}

  find(frame: ProfileFrame): number | undefined {
    return this.#ids.get(this.identify(frame).key);
  }

  /**
   * Adds a table's stacks, and returns each row's node in `tree`. A stack that leaves the nodes for which `isKept`
   * is true goes on with OMITTED and its sampled function, so that every function's own cost stays exact.
   */
  add({ size, stacks, stackIds, frames }: Rows, isKept: (node: number) => boolean = () => true): Int32Array {
    const { tree } = this;
    const functionIds = new Int32Array(frames.length).fill(-1);
    const functionOf = (node: number) => {
      const step = stacks.stepOf(node);
      return functionIds[step] >= 0 ? functionIds[step] : functionIds[step] = this.#idOf(frames[step]);
    };
    // The root is missing from the table, which then answers 0: the new root.
    const newNodes = new HashTable();
    for (let node = 1; node < stacks.size; node++) {
      if (isKept(node)) newNodes.set(node, tree.child(newNodes.get(stacks.parentOf(node)), functionOf(node)));
    }
    const nodes = new Int32Array(size);
    let omitted: number | undefined;
    for (let row = 0; row < size; row++) {
      const leaf = stackIds[row];
      let kept = leaf;
      while (kept !== 0 && !isKept(kept)) kept = stacks.parentOf(kept);
      let node = newNodes.get(kept);
      if (kept !== leaf) {
        if (kept !== stacks.parentOf(leaf)) node = tree.child(node, omitted ??= this.#idOf(OMITTED));
        node = tree.child(node, functionOf(leaf));
      }
      nodes[row] = node;
    }
    return nodes;
  }

  #idOf(frame: ProfileFrame): number {
    const { name, key } = this.identify(frame);
    const id = this.#ids.getOrInsertComputed(key, () => this.functions.push({ ...frame, name }) - 1);
    const known = this.functions[id];
    // A function that holds both `parse` and `parse.cold` must not go by the name of the piece.
    const sharedName = known.name === name ? name : stableName(name);
    this.functions[id] = { ...known.isInlined && !frame.isInlined ? frame : known, name: sharedName };
    return id;
  }
}
