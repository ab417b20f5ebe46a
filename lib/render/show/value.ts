import { bytesToHex, printable } from "../../bytes/text.ts";
import { annotationLines } from "../code/annotation.ts";
import { listingText } from "../code/listing.ts";
import { fieldNames, firstItems, hasSummary, inline, isRecord, itemsOf } from "./inline.ts";
import {
  instructionLine,
  isAnnotation,
  isInstruction,
  isListing,
  isLocation,
  isMachineInstruction,
  isProgramValue,
  locationLines,
  paintListingLine,
} from "./known.ts";
import { tableLines } from "./table.ts";
import { type Layout, leftOut, shorten } from "./layout.ts";

/** Lists and records up to this long stay on one line. */
const LONGEST_INLINE = 72;
const DEEPEST_NESTING = 8;
const BYTES_PER_LINE = 16;

/** Any value as lines for people. `enclosing` holds the records that it is a field of. */
export function valueLines(value: unknown, layout: Layout, enclosing: unknown[] = []): string[] {
  if (typeof value === "string") return textLines(value, layout);
  if (typeof value !== "object" || value === null) return [inline(value)];
  if (value instanceof Uint8Array) return dumpLines(value, layout);
  if (isLocation(value)) return locationLines(value, layout.paint);
  if (isAnnotation(value)) return annotationLines(value, layout);
  if (value instanceof Date || value instanceof Promise) return [inline(value)];
  if (isLazyList(value)) {
    const shown = Array.from({ length: Math.min(value.length, layout.rows) }, (_, index) => value.at(index));
    return listLines(shown, value.length - shown.length, layout);
  }
  if (isProgramValue(value)) {
    return textLines(
      value.format({ width: layout.columns, items: layout.rows > 50 ? layout.rows : undefined }),
      layout,
    );
  }
  if (hasSummary(value)) return textLines(String(value), layout);
  if (value instanceof Iterator) {
    const first = peek(value, layout.rows + 1);
    return listLines(first.slice(0, layout.rows), first.length > layout.rows ? undefined : 0, layout);
  }
  const items = itemsOf(value);
  if (items) {
    const isShort = !(value instanceof Map) && items.length <= LONGEST_INLINE &&
      firstItems(items, Infinity).every((item) => Object(item) !== item);
    const line = isShort ? inline(value, 1, Infinity) : "";
    if (isShort && line.length <= Math.min(layout.columns, LONGEST_INLINE)) return [line];
    const shown = firstItems(items, layout.rows);
    return listLines(
      shown,
      items.length - shown.length,
      layout,
      value instanceof Map ? ["key", "value"] : [],
    );
  }
  if (!isRecord(value)) return textLines(Deno.inspect(value), layout);
  return recordLines(value, layout, [...enclosing, value]);
}

/** Such as the answers of `symbolizeMany`, whose records are made on request. */
function isLazyList(value: object): value is { length: number; at(index: number): unknown } {
  return hasSummary(value) && Symbol.iterator in value && "at" in value && "length" in value &&
    !(value instanceof String);
}

function textLines(text: string, layout: Layout): string[] {
  const all = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const lines = all.slice(0, layout.rows).map((line) => line.split("\t").map(printable).join("\t"));
  const room = layout.columns * layout.rows;
  const cut = lines.map((line) =>
    line.length > room ? `${line.slice(0, room)}... ${line.length - room} more characters` : line
  );
  const painted = isListing(cut) ? cut.map((line) => paintListingLine(line, layout.paint)) : cut;
  return painted.concat(leftOut(all.length - lines.length, "line", layout));
}

function dumpLines(bytes: Uint8Array, layout: Layout): string[] {
  if (bytes.length === 0) return [inline(bytes)];
  const count = Math.min(Math.ceil(bytes.length / BYTES_PER_LINE), layout.rows);
  const lines = Array.from({ length: count }, (_, line) => {
    const start = line * BYTES_PER_LINE;
    const part = bytes.subarray(start, start + BYTES_PER_LINE);
    const digits = bytesToHex(part).replace(/../g, "$& ").padEnd(3 * BYTES_PER_LINE);
    const text = String.fromCharCode(...part).replace(/[^ -~]/g, ".");
    return `${layout.paint("dim", start.toString(16).padStart(8, "0"))}  ${digits} ${text}`;
  });
  return lines.concat(leftOut(Math.max(0, bytes.length - count * BYTES_PER_LINE), "byte", layout));
}

/** An iterator's first items. A preview puts them back, so that looking at a variable does not use it up. */
function peek(iterator: IteratorObject<unknown>, count: number): unknown[] {
  if (count === Infinity) return iterator.toArray();
  const next = iterator.next.bind(iterator);
  const first: unknown[] = [];
  for (let step; first.length < count && !(step = next()).done;) first.push(step.value);
  const unread = first.toReversed();
  const replay = () => unread.length > 0 ? { done: false, value: unread.pop() } : next();
  Reflect.defineProperty(iterator, "next", { value: replay, configurable: true });
  return first;
}

/** `remaining` is undefined when the rest has not been counted. */
function listLines(
  items: unknown[],
  remaining: number | undefined,
  layout: Layout,
  names: string[] = [],
): string[] {
  if (items.length === 0) return ["[]"];
  const more = leftOut(remaining, "row", layout);
  if (items.every(isInstruction)) {
    return textLines(items.map(instructionLine).join("\n"), layout).concat(more);
  }
  if (items.every(isMachineInstruction)) {
    const text = [...listingText(items, { paint: layout.paint })].join("");
    return text.trimEnd().split("\n").concat(more);
  }
  if (items.every(isLocation)) {
    const width = items.reduce((most, { address }) => Math.max(most, inline(address).length), 0);
    return items.flatMap((item) =>
      locationLines(item, layout.paint).map((line, index) =>
        `${
          layout.paint("dim", index === 0 ? inline(item.address).padStart(width) : " ".repeat(width))
        }  ${line}`
      )
    ).concat(more);
  }
  const table = (headings: string[], rows: unknown[][]) => {
    const { lines, dropped } = tableLines(headings, rows, layout);
    const columns = `... ${dropped.length} more column${dropped.length === 1 ? "" : "s"}: ${
      dropped.join(", ")
    }`;
    return lines.concat(
      more,
      dropped.length > 0 ? [layout.paint("dim", shorten(columns, layout.columns))] : [],
    );
  };
  if (items.every(isRecord)) {
    const keys = new Set<string>();
    for (const item of items) for (const key in item) keys.add(key);
    // A field that is null in every row says nothing.
    const used = [...keys].filter((key) => items.some((item) => (item[key] ?? null) !== null));
    if (used.length > 0) return table(used, items.map((item) => used.map((key) => item[key])));
  }
  if (items.every((item) => Array.isArray(item) && item.length > 0 && item.length <= 16)) {
    const rows = items as unknown[][];
    const length = rows.reduce((most, row) => Math.max(most, row.length), 0);
    return table(Array.from({ length }, (_, index) => names[index] ?? ""), rows);
  }
  const isText = items.every((item) => typeof item === "string");
  return items.map((item) => shorten(isText ? printable(item as string) : inline(item), layout.columns))
    .concat(more);
}

function recordLines(record: Record<string, unknown>, layout: Layout, enclosing: unknown[]): string[] {
  const keys = fieldNames(record);
  const isFlat = (value: unknown) => Object(value) !== value;
  if (keys.length <= LONGEST_INLINE && keys.every((key) => isFlat(record[key]))) {
    const line = inline(record, 1, Infinity);
    if (line.length <= Math.min(layout.columns, LONGEST_INLINE)) return [line];
  }
  const shown = keys.slice(0, layout.rows).map((key) => [shorten(printable(key), layout.columns / 2), key]);
  const width = shown.reduce((most, [label]) => Math.max(most, label.length), 0) + 2;
  const inner = {
    ...layout,
    columns: Math.max(20, layout.columns - width),
    rows: Math.ceil(layout.rows / 2),
  };
  return shown.flatMap(([label, key]) => {
    const field = record[key];
    const isTooDeep = enclosing.includes(field) || enclosing.length > DEEPEST_NESTING;
    const isBrief = field === "" || isTooDeep || field instanceof Uint8Array && field.length <= 32;
    return (isBrief ? [inline(field, 0)] : valueLines(field, inner, enclosing)).map((line, index) =>
      (index === 0 ? layout.paint("bold", label) + " ".repeat(width - label.length) : " ".repeat(width)) +
      line
    );
  }).concat(leftOut(keys.length - shown.length, "field", layout));
}
