// The containers of LLVM's C++ library. Up to version 19 a member that is paired with an allocator lies in
// a `__compressed_pair`, as its `__value_`.
import { builtinType } from "../../ctype/builtin.ts";
import type { Cell } from "../cell.ts";
import { chain, checkedCount, type ContentsReader, exactly, indexed, pointerTo, wordAt } from "./contents.ts";
import {
  ADAPTORS,
  associative,
  between,
  bitList,
  fixedArray,
  inOrder,
  keyed,
  optionalOf,
  payload,
  singlyLinked,
  view,
  wordBytesOf,
  wrapper,
} from "./shapes.ts";

/** The first of these members that is there, taken out of its pair. */
function field(cell: Cell | undefined, ...names: string[]): Cell | undefined {
  const found = names.map((name) => cell?.member(name)).find(Boolean);
  return found?.type.resolved.name.includes("::__compressed_pair<") && !found.isPointer
    ? found.member("__value_")
    : found;
}

const string: ContentsReader = (cell) => {
  const parts = field(cell, "__r_", "__rep_");
  const isLong = parts?.path("__s", "__is_long_")?.integer();
  const [data, size] = ["__data_", "__size_"].map((name) => parts?.path(isLong ? "__l" : "__s", name));
  if (isLong === undefined || !data || !size) return undefined;
  const capacity = isLong ? undefined : BigInt(data.type.resolved.length ?? 0);
  return { kind: "text", first: data.element(0), count: checkedCount(cell, size.integer(), capacity) };
};

const vector: ContentsReader = (cell) => {
  const [start, bits] = [cell.member("__begin_"), cell.member("__size_")];
  if (start?.isPointer && bits && !cell.member("__end_")) {
    return bitList(start, checkedCount(cell, bits.integer()));
  }
  return between(cell, start, cell.member("__end_"), field(cell, "__end_cap_", "__cap_"));
};

const deque: ContentsReader = (cell, argumentsOf) => {
  const [blocks, start, size] = [
    cell.path("__map_", "__begin_"),
    cell.member("__start_"),
    field(cell, "__size_"),
  ];
  const stride = argumentsOf()[0]?.size;
  if (!blocks?.isPointer || !start || !size || !stride) return undefined;
  const perBlock = stride < 256 ? Math.floor(4096 / stride) : 16;
  const offset = checkedCount(cell, start.integer());
  const at = (index: number) =>
    blocks.element(Math.floor((offset + index) / perBlock)).element((offset + index) % perBlock);
  return indexed(checkedCount(cell, size.integer()), at);
};

const list: ContentsReader = (cell, argumentsOf) => {
  const [head, size, [type]] = [
    cell.member("__end_"),
    field(cell, "__size_alloc_", "__size_"),
    argumentsOf(),
  ];
  const first = head?.member("__next_");
  if (!first || !size || !type || head!.address === null) return undefined;
  const [count, word] = [checkedCount(cell, size.integer()), wordBytesOf(cell)];
  const nodes = () =>
    chain(cell, first.integer(), (node) => wordAt(cell, node + BigInt(word)), head!.address!)
      .map((node) => payload(cell, type, node, 2 * word));
  return { kind: "list", count, items: () => exactly(cell, count, nodes()) };
};

const forwardList: ContentsReader = (cell, argumentsOf) => {
  const [first, [type]] = [field(cell, "__before_begin_")?.member("__next_"), argumentsOf()];
  return first && type && { kind: "list", count: null, items: () => singlyLinked(cell, first, type) };
};

/** A map's node holds its pair inside a wrapper. */
function valueTypeOf(inner: Cell | undefined) {
  const type = inner?.type.templateArguments()[0]?.type;
  return type?.findMember("__cc_")?.type ?? type?.findMember("__cc")?.type ?? type;
}

const tree = (isMap: boolean): ContentsReader => (cell) => {
  const inner = cell.member("__tree_");
  const [root, size] = [
    field(inner, "__pair1_", "__end_node_")?.member("__left_"),
    field(inner, "__pair3_", "__size_"),
  ];
  const type = valueTypeOf(inner);
  if (!root || !size || !type || (isMap && !type.findMember("second"))) return undefined;
  const [count, word] = [checkedCount(cell, size.integer()), wordBytesOf(cell)];
  // The value follows three links and a colour, and may lie in their padding.
  const nodes = () =>
    inOrder(cell, root.integer(), 0, word).map((node) => payload(cell, type, node, 3 * word + 1));
  return keyed(count, () => exactly(cell, count, nodes()), isMap);
};

const hashTable = (isMap: boolean): ContentsReader => (cell) => {
  const inner = cell.member("__table_");
  const [first, size] = [
    field(inner, "__p1_", "__first_node_")?.member("__next_"),
    field(inner, "__p2_", "__size_"),
  ];
  const type = valueTypeOf(inner);
  if (!first || !size || !type || (isMap && !type.findMember("second"))) return undefined;
  const count = checkedCount(cell, size.integer());
  return keyed(count, () => exactly(cell, count, singlyLinked(cell, first, type, 2)), isMap);
};

const owningPointer: ContentsReader = (cell) => {
  const pointer = field(cell, "__ptr_");
  return pointer?.isPointer ? { kind: "pointer", pointer } : undefined;
};

const weakPointer: ContentsReader = (cell) => {
  const [pointer, counts] = [cell.member("__ptr_"), cell.member("__cntrl_")];
  if (!pointer?.isPointer || !counts?.isPointer) return undefined;
  // After the vtable pointer comes the number of owners, less one.
  const long = builtinType("long", cell.type.origin)!;
  const isAlive = counts.integer() !== 0n &&
    cell.at(long, counts.integer() + BigInt(wordBytesOf(cell))).integer() >= 0n;
  return { kind: "pointer", pointer: isAlive ? pointer : pointerTo(cell, pointer.type.resolved.target!, 0n) };
};

const variant: ContentsReader = (cell) => {
  const index = cell.path("__impl_", "__index");
  let storage = cell.path("__impl_", "__data");
  if (!index || !storage) return undefined;
  const position = BigInt.asIntN(8 * (index.type.size ?? 1), index.integer());
  if (position === -1n) return { kind: "single", inner: null };
  for (let step = 0n; storage && step < position && step < 256n; step++) storage = storage.member("__tail");
  const inner = position >= 0n && position < 256n ? storage?.path("__head", "__value") : undefined;
  return { kind: "single", inner: inner ?? cell.unavailable(`damaged: its index is ${position}`) };
};

const tuple: ContentsReader = (cell) => {
  const inner = cell.member("__base_");
  const leaves = inner?.type.bases().map((base) => inner.base(base)) ?? [];
  // An empty element is its leaf's base, not its member.
  return inner && indexed(leaves.length, (index) => leaves[index].member("__value_") ?? leaves[index]);
};

/** By the template's name within `std`. */
export const LIBCXX: Readonly<Record<string, ContentsReader | undefined>> = {
  basic_string: string,
  basic_string_view: view("text", "__data_", "__size_"),
  span: view("list", "__data_", "__size_"),
  vector,
  deque,
  list,
  forward_list: forwardList,
  ...associative(tree, hashTable),
  unique_ptr: owningPointer,
  shared_ptr: owningPointer,
  weak_ptr: weakPointer,
  optional: (cell) => optionalOf(cell, cell.member("__engaged_"), cell.member("__val_")),
  variant,
  tuple,
  array: fixedArray("__elems_"),
  atomic: wrapper(["__a_", "__a_value"]),
  ...ADAPTORS,
};
