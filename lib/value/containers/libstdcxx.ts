// The containers of GCC's C++ library. Members are found by name, so that other versions read too, or fall
// back to their plain members.
import { builtinType } from "../../ctype/builtin.ts";
import type { Type } from "../../ctype/type.ts";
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

const string: ContentsReader = (cell) => {
  const data = cell.path("_M_dataplus", "_M_p");
  if (!data?.isPointer) return undefined;
  const length = cell.member("_M_string_length");
  if (!length) {
    // Before C++11, the length and the capacity are kept before the characters.
    const header = (words: number) => wordAt(cell, data.integer() - BigInt(words * wordBytesOf(cell)));
    return { kind: "text", first: data.target(), count: checkedCount(cell, header(3), header(2)) };
  }
  const local = cell.member("_M_local_buf");
  const capacity = local?.address === data.integer()
    ? BigInt((local.type.resolved.length ?? 1) - 1)
    : cell.address === null
    ? undefined
    : cell.member("_M_allocated_capacity")?.integer();
  return { kind: "text", first: data.target(), count: checkedCount(cell, length.integer(), capacity) };
};

const vector: ContentsReader = (cell) => {
  const [start, finish, limit] = ["_M_start", "_M_finish", "_M_end_of_storage"].map((name) =>
    cell.path("_M_impl", name)
  );
  const [words, lastWord, lastBit] = [
    start?.member("_M_p"),
    finish?.member("_M_p"),
    finish?.member("_M_offset"),
  ];
  if (!words?.isPointer || !lastWord || !lastBit) return between(cell, start, finish, limit);
  return bitList(words, checkedCount(cell, 8n * (lastWord.integer() - words.integer()) + lastBit.integer()));
};

const deque: ContentsReader = (cell) => {
  const [start, finish] = ["_M_start", "_M_finish"].map((name) => cell.path("_M_impl", name));
  const parts = [start, finish].flatMap((end) =>
    ["_M_cur", "_M_first", "_M_node"].map((name) => end?.member(name))
  );
  if (!parts.every((part) => part?.isPointer)) return undefined;
  const [cur, first, node, lastCur, lastFirst, lastNode] = parts.map((part) => part!.integer());
  const stride = parts[0]!.target().type.size || 1;
  const perBlock = Math.max(1, Math.floor(512 / stride));
  const skipped = (cur - first) / BigInt(stride);
  const blocks = (lastNode - node) / BigInt(wordBytesOf(cell));
  const count = checkedCount(
    cell,
    blocks * BigInt(perBlock) + (lastCur - lastFirst) / BigInt(stride) - skipped,
  );
  const offset = checkedCount(cell, skipped);
  return indexed(
    count,
    (index) =>
      parts[2]!.element(Math.floor((offset + index) / perBlock)).element((offset + index) % perBlock),
  );
};

const list: ContentsReader = (cell, argumentsOf) => {
  const head = cell.path("_M_impl", "_M_node");
  const [first, [type]] = [head?.member("_M_next"), argumentsOf()];
  if (!first || !type || head!.address === null) return undefined;
  const size = head!.member("_M_size");
  const count = size ? checkedCount(cell, size.integer()) : null;
  const nodes = () =>
    chain(cell, first.integer(), (node) => wordAt(cell, node), head!.address!)
      .map((node) => payload(cell, type, node, 2 * wordBytesOf(cell)));
  return { kind: "list", count, items: () => count === null ? nodes() : exactly(cell, count, nodes()) };
};

const forwardList: ContentsReader = (cell, argumentsOf) => {
  const [first, [type]] = [cell.path("_M_impl", "_M_head", "_M_next"), argumentsOf()];
  return first && type && { kind: "list", count: null, items: () => singlyLinked(cell, first, type) };
};

/** The type of a node's value is the second argument of both `_Rb_tree` and `_Hashtable`. */
const valueTypeOf = (inner: Cell | undefined) => inner?.type.templateArguments()[1]?.type;

const tree = (isMap: boolean): ContentsReader => (cell) => {
  const inner = cell.member("_M_t");
  const [header, size] = ["_M_header", "_M_node_count"].map((name) => inner?.path("_M_impl", name));
  const [left, right] = ["_M_left", "_M_right"].map((name) => header?.type.findMember(name)?.offset);
  const [type, root] = [valueTypeOf(inner), header?.member("_M_parent")];
  if (!type || !root || !size || left === undefined || right === undefined) return undefined;
  const count = checkedCount(cell, size.integer());
  const nodes = () =>
    inOrder(cell, root.integer(), left, right).map((node) =>
      payload(cell, type, node, header!.type.size ?? 0)
    );
  return keyed(count, () => exactly(cell, count, nodes()), isMap);
};

const hashTable = (isMap: boolean): ContentsReader => (cell) => {
  const inner = cell.member("_M_h");
  const [type, first, size] = [
    valueTypeOf(inner),
    inner?.path("_M_before_begin", "_M_nxt"),
    inner?.member("_M_element_count"),
  ];
  if (!type || !first || !size) return undefined;
  const count = checkedCount(cell, size.integer());
  return keyed(count, () => exactly(cell, count, singlyLinked(cell, first, type)), isMap);
};

/** The elements of a `tuple`, each of which is in a base of its own. An empty one may have no member. */
function tupleElements(cell: Cell, depth = 0): Cell[] {
  const bases = depth < 64 ? cell.type.bases().slice(0, 2).map((base) => cell.base(base)) : [];
  const head = bases.find(({ type }) => type.resolved.name.includes("std::_Head_base<") && !isTail(type));
  const own = head && (head.member("_M_head_impl") ?? head.type.bases().map((base) => head.base(base))[0]);
  const tail = bases.find(({ type }) => isTail(type));
  return [...own ? [own] : [], ...tail ? tupleElements(tail, depth + 1) : []];
}

function isTail({ resolved: { name } }: Type): boolean {
  return name.startsWith("std::_Tuple_impl<") || name.startsWith("std::tuple<");
}

const uniquePointer: ContentsReader = (cell) => {
  const holder = cell.member("_M_t");
  const tuple = holder?.member("_M_t") ?? holder;
  const [pointer] = tuple ? tupleElements(tuple) : [];
  return pointer?.isPointer ? { kind: "pointer", pointer } : undefined;
};

const sharedPointer: ContentsReader = (cell) => {
  const pointer = cell.member("_M_ptr");
  return pointer?.isPointer ? { kind: "pointer", pointer } : undefined;
};

/** An expired `weak_ptr` still has the address of what was freed. */
const weakPointer: ContentsReader = (cell) => {
  const [pointer, counts] = [cell.member("_M_ptr"), cell.path("_M_refcount", "_M_pi")];
  if (!pointer?.isPointer || !counts?.isPointer) return undefined;
  // After the vtable pointer comes the number of owners.
  const owners = counts.integer() &&
    cell.at(builtinType("int", cell.type.origin)!, counts.integer() + BigInt(wordBytesOf(cell))).integer();
  return { kind: "pointer", pointer: owners ? pointer : pointerTo(cell, pointer.type.resolved.target!, 0n) };
};

const optional: ContentsReader = (cell) => {
  const stored = cell.path("_M_payload", "_M_payload");
  return optionalOf(cell, cell.path("_M_payload", "_M_engaged"), stored?.member("_M_value") ?? stored);
};

const variant: ContentsReader = (cell) => {
  const index = cell.member("_M_index");
  let storage = cell.member("_M_u");
  if (!index || !storage) return undefined;
  const position = BigInt.asIntN(8 * (index.type.size ?? 1), index.integer());
  if (position === -1n) return { kind: "single", inner: null };
  for (let step = 0n; storage && step < BigInt.asUintN(8, position); step++) {
    storage = storage.member("_M_rest");
  }
  const slot = storage?.member("_M_first") ?? cell.unavailable(`damaged: its index is ${position}`);
  const type = slot.type.templateArguments()[0]?.type;
  return type && { kind: "single", inner: slot.part(type, 0) };
};

/** By the template's name within `std`. */
export const LIBSTDCXX: Readonly<Record<string, ContentsReader | undefined>> = {
  basic_string: string,
  basic_string_view: view("text", "_M_str", "_M_len"),
  span: view("list", "_M_ptr", "_M_extent", "_M_extent_value"),
  vector,
  deque,
  list,
  forward_list: forwardList,
  ...associative(tree, hashTable),
  unique_ptr: uniquePointer,
  shared_ptr: sharedPointer,
  weak_ptr: weakPointer,
  optional,
  variant,
  tuple: (cell) => {
    const elements = tupleElements(cell);
    return elements.length > 0 ? indexed(elements.length, (index) => elements[index]) : undefined;
  },
  array: fixedArray("_M_elems"),
  atomic: wrapper(["_M_i"], ["_M_base", "_M_i"], ["_M_b", "_M_p"], ["_M_fp"]),
  ...ADAPTORS,
};
