// The containers of Rust's standard library, and its enums with data. Rust promises no layout, so everything is
// found by name, and a version that differs falls back to its plain members.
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
} from "./contents.ts";
import { wrapper } from "./shapes.ts";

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

const counted: ContentsReader = (cell) => {
  const pointer = cell.path("ptr", "pointer");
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

function activeCase(cell: Cell): Contents {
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
  if (type.findMember("data_ptr")) return slice;
  const name = withoutArguments(type.name);
  return Object.hasOwn(BY_NAME, name) ? BY_NAME[name] : undefined;
}
