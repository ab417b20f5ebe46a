// The containers of Rust's standard library, and its enums with data. Rust promises no layout, so everything is
// found by name, and a version that differs falls back to its plain members.
import { hex } from "../../bytes/address.ts";
import { builtinType } from "../../ctype/builtin.ts";
import { withoutArguments } from "../../symbol/typed_name.ts";
import { caseOf } from "../../ctype/parts.ts";
import type { Type } from "../../ctype/type.ts";
import type { Cell } from "../cell.ts";
import {
  checkedCount,
  type Contents,
  type ContentsReader,
  contiguous,
  exactly,
  firstPointer,
  indexed,
  pointerTo,
  Visited,
  wordAt,
} from "./contents.ts";
import { wordBytesOf, wrapper } from "./shapes.ts";

/** The integer inside layers of single-member wrappers. */
function integerIn(cell: Cell | undefined): bigint | undefined {
  for (let depth = 0; cell && !cell.isInteger && depth < 4; depth++) cell = cell.member("__0");
  return cell?.isInteger ? cell.integer() : undefined;
}

/** The allocation of a `Vec` or `VecDeque`. Since Rust 1.82 its pointer has no element type. */
function bufferOf(cell: Cell, type: Type | undefined, length = integerIn(cell.member("len"))) {
  const buffer = cell.path("buf", "inner") ?? cell.member("buf");
  const pointer = firstPointer(buffer?.member("ptr"));
  if (!pointer || length === undefined || !type) return undefined;
  const capacity = type.size === 0 ? undefined : integerIn(buffer!.member("cap"));
  const count = checkedCount(cell, length, capacity);
  return { first: cell.at(type, pointer.integer()), count, capacity };
}

const vec: ContentsReader = (cell, argumentsOf) => {
  const buffer = bufferOf(cell, argumentsOf()[0]);
  return buffer && contiguous(buffer.first, buffer.count);
};

const vecDeque: ContentsReader = (cell, argumentsOf) => {
  const [front, tail, room] = [cell.member("head"), cell.member("tail"), cell.path("buf", "cap")].map(
    integerIn,
  );
  // Older versions have no length: the items run from `tail` to `head`, in a ring whose size is a power of two.
  const isOld = front !== undefined && tail !== undefined && room !== undefined;
  const buffer = bufferOf(cell, argumentsOf()[0], isOld ? front - tail & room - 1n : undefined);
  const head = tail ?? front;
  if (!buffer || head === undefined) return undefined;
  const { first, count, capacity } = buffer;
  const slot = (index: number) => capacity ? (head + BigInt(index)) % capacity : 0n;
  return indexed(
    count,
    (index) => cell.at(first.type, first.address! + slot(index) * BigInt(first.type.size ?? 0)),
  );
};

const string: ContentsReader = (cell) => {
  const bytes = cell.member("vec");
  const buffer = bytes && bufferOf(bytes, builtinType("char", cell.type.origin));
  return buffer && { kind: "text", first: buffer.first, count: buffer.count };
};

/** hashbrown keeps a control byte for each bucket, and the buckets in reverse order before those bytes. */
const hashTable = (isMap: boolean): ContentsReader => (cell) => {
  const raw = isMap ? cell.path("base", "table") : cell.path("base", "map", "table");
  const [mask, size] = ["bucket_mask", "items"].map((name) => raw?.path("table", name));
  const [control, pair] = [firstPointer(raw?.path("table", "ctrl")), raw?.type.templateArguments()[0]?.type];
  if (!mask || !size || !control || !pair?.findMember("__1")) return undefined;
  const buckets = checkedCount(cell, mask.integer() + 1n);
  const count = checkedCount(cell, size.integer(), BigInt(buckets));
  function* pairs(): Generator<readonly [Cell, Cell]> {
    let end = control!.integer();
    for (const byte of contiguous(cell.at(builtinType("uint8_t", cell.type.origin)!, end), buckets).items()) {
      const bucket = cell.at(pair!, end -= BigInt(pair!.size ?? 0));
      if (byte.integer() < 0x80n) yield [bucket.member("__0") ?? bucket, bucket.member("__1")!];
    }
  }
  const entries = () => exactly(cell, count, pairs());
  return isMap
    ? { kind: "map", count, entries }
    : { kind: "list", count, items: () => entries().map(([key]) => key) };
};

/** No tree that fits in memory is higher, since a node has at least six children. */
const HIGHEST_TREE = 24n;

/** A node holds its keys and values. An inner node is a leaf followed by the pointers to its children. */
const treeMap: ContentsReader = (cell, argumentsOf) => {
  const [keyType, valueType] = argumentsOf();
  const [size, optional] = [integerIn(cell.member("length")), cell.member("root")];
  if (size === undefined || !optional?.type.variants() || !valueType) return undefined;
  const count = checkedCount(cell, size);
  const root = activeCase(optional).inner;
  const [height, top] = [integerIn(root?.member("height")), firstPointer(root?.member("node"))];
  if (!root) return { kind: "map", count, entries: () => exactly(cell, count, []) };
  const leaf = top?.type.resolved.target;
  if (height === undefined || !leaf || !["len", "keys", "vals"].every((name) => leaf.findMember(name))) {
    return undefined;
  }
  if (height > HIGHEST_TREE) cell.unavailable(`damaged: its height is ${height}`);
  function* walk(address: bigint, level: bigint, visited: Visited): Generator<readonly [Cell, Cell]> {
    if (!visited.add(address)) cell.unavailable(`damaged: its links come back to ${hex(address)}`);
    const node = cell.at(leaf!, address);
    const [keys, values] = [node.member("keys")!, node.member("vals")!];
    const length = checkedCount(cell, node.member("len")!.integer(), BigInt(keys.type.resolved.length ?? 0));
    for (let index = 0; index <= length; index++) {
      const edge = address + BigInt(leaf!.size! + index * leaf!.origin.pointerSize);
      if (level > 0n) yield* walk(wordAt(cell, edge), level - 1n, visited);
      if (index < length) {
        yield [keys.element(index).part(keyType, 0), values.element(index).part(valueType, 0)];
      }
    }
  }
  return {
    kind: "map",
    count,
    entries: () => exactly(cell, count, walk(top.integer(), height, new Visited())),
  };
};

const treeSet: ContentsReader = (cell) => {
  const map = cell.member("map");
  const contents = map && treeMap(map, () => map.type.templateArguments().map(({ type }) => type));
  if (contents?.kind !== "map") return undefined;
  return {
    kind: "list",
    count: contents.count,
    items: () => Iterator.from(contents.entries()).map(([key]) => key),
  };
};

/** On Unix these are a `Vec<u8>` inside some wrappers. */
const osString: ContentsReader = (outer) => {
  let cell: Cell | undefined = outer;
  for (let depth = 0; cell && !cell.member("len"); depth++) {
    cell = depth < 4 ? cell.member("inner") : undefined;
  }
  const buffer = cell && bufferOf(cell, builtinType("char", cell.type.origin));
  return buffer && { kind: "text", first: buffer.first, count: buffer.count };
};

/** The length of a `CString`'s bytes, and of a `&CStr`, counts the NUL. */
function cString(bytes: Cell): Contents | undefined {
  const [data, length] = [bytes.member("data_ptr"), bytes.member("length")];
  if (!data?.isPointer || !length?.isInteger) return undefined;
  const first = data.target().part(builtinType("char", bytes.type.origin)!, 0);
  return { kind: "text", first, count: checkedCount(bytes, length.integer() - 1n) };
}

/** In `Rc<str>` and `Rc<[T]>` the pointer has a length beside it, and `value` is described as the first element. */
function countedSlice(pointer: Cell): Contents | undefined {
  const [data, length] = [pointer.member("data_ptr"), pointer.member("length")];
  if (!data?.isPointer || !length?.isInteger) return undefined;
  const first = data.target().member("value") ?? data.target().member("data");
  const unsized = /^[^<]*<(str>|\[)/.exec(pointer.type.resolved.name)?.[1];
  if (!first || !unsized) return undefined;
  const count = checkedCount(pointer, length.integer());
  return unsized === "["
    ? contiguous(first, count)
    : { kind: "text", first: first.part(builtinType("char", first.type.origin)!, 0), count };
}

/** A pointer and a vtable, which starts with the destructor, size and alignment. `headerBytes` precede the value. */
function traitObject(cell: Cell, headerBytes: number): Contents | undefined {
  const [data, vtable] = [cell.member("pointer"), cell.member("vtable")];
  if (!data?.isPointer || !vtable?.isPointer || vtable.absence || data.absence) return undefined;
  const { type, trait = "" } = cell.scope.implementorAt(vtable.integer()) ?? {};
  // A vtable that is described for another trait may have taken the place of an equal one.
  if (!type || !cell.type.resolved.name.includes(`dyn ${withoutArguments(trait)}`)) return undefined;
  const alignment = headerBytes && Number(wordAt(cell, vtable.integer() + BigInt(2 * wordBytesOf(cell))));
  const offset = BigInt(Math.max(headerBytes, alignment));
  return { kind: "pointer", pointer: pointerTo(cell, type, data.integer() + offset), isDynamic: true };
}

const counted: ContentsReader = (cell) => {
  const pointer = cell.path("ptr", "pointer");
  // The two counts come before the value.
  if (pointer && /^[^<]*<\(?dyn /.test(cell.type.resolved.name)) {
    return traitObject(pointer, 2 * wordBytesOf(cell));
  }
  if (pointer && !pointer.isPointer) return countedSlice(pointer);
  const inner = pointer?.isPointer ? pointer.target() : undefined;
  const value = inner?.member("value") ?? inner?.member("data");
  return value?.address == null
    ? undefined
    : { kind: "pointer", pointer: pointerTo(cell, value.type, value.address) };
};

const BY_NAME: Readonly<Record<string, ContentsReader | undefined>> = {
  "alloc::string::String": string,
  "alloc::vec::Vec": vec,
  "alloc::collections::vec_deque::VecDeque": vecDeque,
  "std::collections::hash::map::HashMap": hashTable(true),
  "std::collections::hash::set::HashSet": hashTable(false),
  "alloc::collections::btree::map::BTreeMap": treeMap,
  "alloc::collections::btree::set::BTreeSet": treeSet,
  "std::ffi::os_str::OsString": osString,
  "std::path::PathBuf": osString,
  "alloc::ffi::c_str::CString": (cell) => cell.member("inner") && cString(cell.member("inner")!),
  "alloc::collections::binary_heap::BinaryHeap": wrapper(["data"]),
  "alloc::rc::Rc": counted,
  "alloc::sync::Arc": counted,
  "core::cell::Cell": wrapper(["value"]),
  "core::cell::RefCell": wrapper(["value"]),
  "core::cell::UnsafeCell": wrapper(["value"]),
};

/** A pointer and a length: `&str`, `&[T]`, and their boxes. */
const slice: ContentsReader = (cell) => {
  const [data, length] = [cell.member("data_ptr"), cell.member("length")];
  if (!data?.isPointer || !length?.isInteger) return undefined;
  const count = checkedCount(cell, length.integer());
  const { name } = cell.type.resolved;
  if (
    /^(&(mut )?|\*(const|mut) |alloc::boxed::Box<)(str\b|std::path::Path\b|std::ffi::os_str::OsStr\b)/.test(
      name,
    )
  ) {
    return { kind: "text", first: data.target().part(builtinType("char", cell.type.origin)!, 0), count };
  }
  // Any other unsized type has a header before its elements.
  return /^(&(mut )?|\*(const|mut) |alloc::boxed::Box<)\[/.test(name)
    ? contiguous(data.target(), count)
    : undefined;
};

function activeCase(cell: Cell): Contents & { kind: "single" } {
  const { discriminant, cases } = cell.type.variants()!;
  const tag = discriminant && cell.part(discriminant.type, discriminant.bitOffset).integer();
  const bits = tag === null ? null : BigInt.asUintN(8 * discriminant!.size, tag);
  const active = caseOf(cases, bits) ?? cell.unavailable(`damaged: no case has the discriminant ${tag}`);
  const fields = cell.part(active.type, active.bitOffset);
  const names = active.type.members().map(({ name }) => name);
  const inner = names.length === 0 ? null : names.join() === "__0" ? fields.member("__0")! : fields;
  return { kind: "single", label: active.name, inner };
}

export function rustReaderOf(type: Type): ContentsReader | undefined {
  if (type.variants()) return activeCase;
  if (type.findMember("data_ptr")) return type.name === "&core::ffi::c_str::CStr" ? cString : slice;
  if (/^(&(mut )?|alloc::boxed::Box<)\(?dyn /.test(type.name)) return (cell) => traitObject(cell, 0);
  if (type.name.startsWith("core::sync::atomic::Atomic")) return wrapper(["v"], ["p"]);
  const name = withoutArguments(type.name);
  return Object.hasOwn(BY_NAME, name) ? BY_NAME[name] : undefined;
}
