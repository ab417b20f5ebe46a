// A view as plain JavaScript data.
import { hex } from "../bytes/address.ts";
import type { View } from "./describe.ts";

/**
 * A program's value as plain data. Integers of up to 32 bits are numbers; wider ones and pointers are bigints.
 * An enum is its value's name, if it has one. Strings of every kind are strings, arrays of bytes are
 * Uint8Arrays, and other arrays and containers are arrays. A map is a `Map`, or in JSON an object or a list of
 * pairs. An empty optional and an empty smart pointer are null. A part that is not known is
 * `{ unavailable: reason }`, and a pointer back to an enclosing value is `{ cycle: address }`.
 */
export type PlainValue =
  | number
  | bigint
  | boolean
  | string
  | null
  | Uint8Array
  | readonly PlainValue[]
  | ReadonlyMap<PlainValue, PlainValue>
  | { readonly [member: string]: PlainValue };

const leftOut = (count: number | null, unit: string) => ({
  unavailable: `${count ?? "any"} more ${unit} are left out`,
});

/** With `isJson`, only what JSON holds exactly: an integer past 2^53 is a decimal string, and an address a hex one. */
export function plainOf(view: View, isJson: boolean): PlainValue {
  const inner = (each: View) => plainOf(each, isJson);
  switch (view.kind) {
    case "absent":
      return { unavailable: view.reason };
    case "cut":
      return { unavailable: "left out, as it is nested too deeply or there are too many values" };
    case "scalar": {
      const { value } = view;
      if (!isJson || (typeof value !== "bigint" && typeof value !== "number")) return value;
      const isExact = typeof value === "number"
        ? Number.isFinite(value)
        : Number.isSafeInteger(Number(value));
      return isExact ? Number(value) : String(value);
    }
    case "bytes": {
      const bytes = isJson ? [...view.bytes] : view.bytes;
      return view.count > bytes.length
        ? { start: bytes, ...leftOut(view.count - bytes.length, "bytes") }
        : bytes;
    }
    case "text": {
      const text = view.invalid ? isJson ? [...view.invalid] : view.invalid : view.text;
      return view.isCut ? { start: text, unavailable: "the rest of the string is left out" } : text;
    }
    case "pointer": {
      const address = isJson && view.address !== null ? hex(view.address) : view.address;
      if (view.isCycle) return { cycle: address };
      return view.target ? inner(view.target) : view.isOwner && view.address === 0n ? null : address;
    }
    case "struct":
      return Object.fromEntries(view.fields.map(([name, field]) => [name, inner(field)]));
    case "list":
      return [...view.items.map(inner), ...view.more === 0 ? [] : [leftOut(view.more, "items")]];
    case "map": {
      const pairs = view.entries.map(([key, value]): [PlainValue, PlainValue] => [inner(key), inner(value)]);
      if (view.more !== 0) pairs.push([inner({ kind: "cut" }), leftOut(view.more, "entries")]);
      // A multimap may have a key twice.
      const map = new Map(pairs);
      if (map.size < pairs.length) return pairs;
      if (!isJson) return map;
      return pairs.every(([key]) => Object(key) !== key) ? Object.fromEntries(pairs) : pairs;
    }
    case "case":
      if (view.isOption) return view.inner ? inner(view.inner) : null;
      return view.inner ? Object.fromEntries([[view.label, inner(view.inner)]]) : view.label;
  }
}
