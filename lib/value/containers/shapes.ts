// The shapes that the libraries' containers share: runs, chains, trees and wrappers.
import { builtinType } from "../../ctype/builtin.ts";
import { alignmentOf } from "../../ctype/parts.ts";
import type { Type } from "../../ctype/type.ts";
import { Cell } from "../cell.ts";
import {
  chain,
  checkedCount,
  type Contents,
  type ContentsReader,
  contiguous,
  indexed,
  Visited,
  wordAt,
} from "./contents.ts";

export const wordBytesOf = (cell: Cell) => cell.type.origin.pointerSize;

/** The value that a node holds after `headerBytes` of links. */
export function payload(owner: Cell, type: Type, node: bigint, headerBytes: number): Cell {
  const alignment = alignmentOf(type, owner.scope.machine);
  return owner.at(type, node + BigInt(Math.ceil(headerBytes / alignment) * alignment));
}

/** A set's nodes hold keys, and a map's hold pairs. */
export function keyed(count: number, nodes: () => Iterable<Cell>, isMap: boolean): Contents {
  if (!isMap) return { kind: "list", count, items: nodes };
  const half = (pair: Cell, name: string) =>
    pair.member(name) ?? pair.unavailable(`${pair.type} is not a pair`);
  const entries = () =>
    Iterator.from(nodes()).map((pair) => [half(pair, "first"), half(pair, "second")] as const);
  return { kind: "map", count, entries };
}

/** The elements from one pointer up to another. */
export function between(owner: Cell, start?: Cell, finish?: Cell, limit?: Cell): Contents | undefined {
  if (!start?.isPointer || !finish?.isPointer) return undefined;
  const stride = BigInt(start.target().type.size || 1);
  const bytes = finish.integer() - start.integer();
  if (bytes % stride !== 0n) owner.unavailable("damaged: its ends are not a whole number of elements apart");
  const capacity = limit && (limit.integer() - start.integer()) / stride;
  return contiguous(start.target(), checkedCount(owner, bytes / stride, capacity));
}

/** The bits of a `vector<bool>`. */
export function bitList(words: Cell, count: number): Contents {
  const width = 8 * (words.target().type.size || 1);
  const bool = builtinType("bool", words.type.origin)!;
  return indexed(count, (index) => {
    const bit = words.element(Math.floor(index / width)).integer() >> BigInt(index % width) & 1n;
    return Cell.ofInteger(bool, bit, words.scope);
  });
}

/** The nodes of a binary tree in order, given the offsets of a node's two children. */
export function* inOrder(owner: Cell, root: bigint, leftAt: number, rightAt: number): Generator<bigint> {
  const visited = new Visited();
  const above: bigint[] = [];
  for (let node = root; node !== 0n || above.length > 0; node = wordAt(owner, node + BigInt(rightAt))) {
    for (; node !== 0n; node = wordAt(owner, node + BigInt(leftAt))) {
      // A balanced tree of 2^47 nodes is not this deep.
      if (!visited.add(node) || above.push(node) > 96) {
        owner.unavailable("damaged: its nodes do not form a tree");
      }
    }
    yield node = above.pop()!;
  }
}

/** The values of a chain whose nodes start with their link. */
export function singlyLinked(cell: Cell, first: Cell, type: Type, headerWords = 1): IteratorObject<Cell> {
  return chain(cell, first.integer(), (node) => wordAt(cell, node))
    .map((node) => payload(cell, type, node, headerWords * wordBytesOf(cell)));
}

/** A flag that is neither 0 nor 1 shows that the optional was never constructed, or was overwritten. */
export function optionalOf(
  cell: Cell,
  flag: Cell | undefined,
  inner: Cell | undefined,
): Contents | undefined {
  if (!flag || !inner) return undefined;
  if (flag.integer() > 1n) cell.unavailable(`damaged: its flag is ${flag.integer()}`);
  return { kind: "single", inner: flag.integer() ? inner : null };
}

/** A type that stands for one of its members. */
export const wrapper = (...names: string[][]): ContentsReader => (cell) => {
  const inner = names.map((path) => cell.path(...path)).find(Boolean);
  return inner && { kind: "single", inner };
};

/** A `std::array`. One of no elements has a placeholder for its member. */
export const fixedArray = (name: string): ContentsReader => (cell) =>
  cell.type.templateArguments()[1]?.value === 0n ? indexed(0, () => cell) : wrapper([name])(cell, () => []);

function fixedExtentOf(cell: Cell): bigint | undefined {
  const extent = cell.type.templateArguments()[1]?.value ?? -1n;
  return BigInt.asIntN(8 * wordBytesOf(cell), extent) < 0n ? undefined : extent;
}

/** What both libraries store in the members that the standard names. */
export const ADAPTORS: Readonly<Record<string, ContentsReader>> = {
  stack: wrapper(["c"]),
  queue: wrapper(["c"]),
  priority_queue: wrapper(["c"]),
};

/** The eight associative containers, from a library's readers of a tree and of a hash table. */
export function associative(
  tree: (isMap: boolean) => ContentsReader,
  hashTable: (isMap: boolean) => ContentsReader,
): Record<string, ContentsReader> {
  return Object.fromEntries(["map", "multimap", "set", "multiset"].flatMap((name) => {
    const isMap = name.endsWith("map");
    return [[name, tree(isMap)], [`unordered_${name}`, hashTable(isMap)]];
  }));
}

export const view =
  (kind: "text" | "list", dataName: string, ...sizePath: string[]): ContentsReader => (cell) => {
    const [data, size] = [cell.member(dataName), cell.path(...sizePath)];
    // A span of fixed extent stores no length: that is its second template argument.
    const length = size?.isInteger ? size.integer() : fixedExtentOf(cell);
    if (!data?.isPointer || length === undefined) return undefined;
    const count = checkedCount(cell, length);
    return kind === "text" ? { kind, first: data.target(), count } : contiguous(data.target(), count);
  };
