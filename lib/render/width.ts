// A terminal gives CJK characters and emoji two cells, and combining marks none.
import { eastAsianWidth } from "get-east-asian-width";

/** Below the combining marks at U+0300, every printable character takes one cell. */
const NEEDS_MEASURING = /[^\0-\u02ff]/;

/** The terminal cells that printable text takes. */
export function widthOf(text: string): number {
  if (!NEEDS_MEASURING.test(text)) return text.length;
  let width = 0;
  for (const character of text) {
    if (!/[\p{Mn}\p{Me}\p{Cf}]/u.test(character)) width += eastAsianWidth(character.codePointAt(0)!);
  }
  return width;
}

/** The text with spaces after it or, if it aligns to the right, before it. */
export function padded(text: string, width: number, alignsRight = false): string {
  const length = width + text.length - widthOf(text);
  return alignsRight ? text.padStart(length) : text.padEnd(length);
}

/** As many of the text's first or last characters as fit in `width` cells. */
export function fitting(text: string, width: number, end: "first" | "last" = "first"): string {
  // No visible character takes less than half a cell for each of its code units.
  const near = end === "first"
    ? [...text.slice(0, 4 * width + 2)]
    : [...text.slice(-4 * width - 2)].reverse();
  let room = width;
  const count = near.findIndex((character) => (room -= widthOf(character)) < 0);
  const kept = count < 0 ? near : near.slice(0, count);
  return (end === "first" ? kept : kept.reverse()).join("").toWellFormed();
}
