import { hex } from "../bytes/address.ts";
import { printable } from "../bytes/text.ts";
import { padded, widthOf } from "./width.ts";

export type Cell = string | number | bigint | boolean | null | undefined;

/** One long name must not pad every other row. */
const WIDEST_PADDING = 60;

/**
 * Aligned lines, each ending in a newline. Bigints print in hex; they and numbers align to the right.
 * Every cell is made safe for a terminal. With no headings, there is no heading line. The first
 * `amountColumns` columns align to the right whatever they hold, for amounts with units.
 */
export function formatTable(
  headings: readonly string[],
  rows: readonly (readonly Cell[])[],
  amountColumns = 0,
): string {
  const lines = (headings.length > 0 ? [headings, ...rows] : rows).map((row) => row.map(cellText));
  const widths: number[] = [];
  const isText: boolean[] = [];
  for (const line of lines) {
    line.forEach((text, column) => {
      widths[column] = Math.max(widths[column] ?? 0, Math.min(widthOf(text), WIDEST_PADDING));
    });
  }
  for (const row of rows) {
    row.forEach((cell, column) =>
      isText[column] ||= column >= amountColumns && typeof cell === "string" &&
        !/^([-+]?[\d.]+%)?$/.test(cell)
    );
  }
  const pad = (text: string, column: number) => padded(text, widths[column], !isText[column]);
  return lines.map((line) => `${line.map(pad).join("  ").trimEnd()}\n`).join("");
}

function cellText(cell: Cell): string {
  return typeof cell === "bigint" ? hex(cell) : printable(String(cell ?? ""));
}
