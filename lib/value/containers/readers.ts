import { canonicalName, withoutArguments } from "../../symbol/typed_name.ts";
import type { Type } from "../../ctype/type.ts";
import { type Cell, isUnmappedReason, Unavailable } from "../cell.ts";
import { type Contents, type ContentsReader, contiguous } from "./contents.ts";
import { LIBCXX } from "./libcxx.ts";
import { LIBSTDCXX } from "./libstdcxx.ts";
import { rustReaderOf } from "./rust.ts";

const readers = new WeakMap<Type, ContentsReader | null>();

function readerOf(type: Type): ContentsReader | undefined {
  if (type.language === "Rust") return rustReaderOf(type);
  const name = /^std::(\w+)$/.exec(withoutArguments(canonicalName(type.name)))?.[1];
  const library = type.name.startsWith("std::__1::") || type.name.startsWith("std::__ndk1::")
    ? LIBCXX
    : LIBSTDCXX;
  return name && Object.hasOwn(library, name) ? library[name] : undefined;
}

/** Whether `contentsOf` may know the type. It reads no memory. */
export function isContainer(declared: Type): boolean {
  const type = declared.resolved;
  if (type.kind !== "struct") return false;
  if (!readers.has(type)) readers.set(type, readerOf(type) ?? null);
  return readers.get(type) !== null;
}

/** What a value of a library's type holds. Undefined for any other value. */
export function contentsOf(cell: Cell): Contents | undefined {
  if (!isContainer(cell.type)) return undefined;
  const argumentsOf = () => cell.type.templateArguments().map(({ type }) => type);
  const contents = readers.get(cell.type.resolved)!(cell, argumentsOf);
  if (contents) checkEnd(cell, contents);
  return contents;
}

/** A length that agrees with the capacity may still be wild. Then the items after the real ones are garbage. */
function checkEnd(owner: Cell, contents: Contents): void {
  const list = contents.kind === "text" && contents.first.type.size
    ? contiguous(contents.first, contents.count)
    : contents;
  if (list.kind !== "list" || !list.at || !list.count) return;
  const isUnmapped = (index: number) => {
    try {
      return isUnmappedReason(list.at!(index).absence);
    } catch (error) {
      if (error instanceof Unavailable) return isUnmappedReason(error.reason);
      throw error;
    }
  };
  // If the start is wild too, the first item says so with its address.
  if (isUnmapped(list.count - 1) && !isUnmapped(0)) {
    owner.unavailable(`damaged: its length, ${list.count}, reaches memory that is not mapped`);
  }
}
