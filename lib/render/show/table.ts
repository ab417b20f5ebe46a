import { checkInterrupt } from "../../bytes/interrupt.ts";
import { printable } from "../../bytes/text.ts";
import { padded, widthOf } from "../width.ts";
import { cellText } from "./inline.ts";
import { type Layout, shortenCell } from "./layout.ts";

const GAP = 2;
/** Text is shortened to this before a column is given up. */
const NARROWEST_TEXT = 24;
/** With no terminal nothing is cut, but one long name must not pad every other row. */
const WIDEST_PADDING = 60;

/** The columns that a row is read for, which are the last to go. */
const MAIN_HEADINGS = ["name", "path", "address", "stack", "frames", "samples", "selfPercent", "outcome"];

interface Column {
  readonly heading: string;
  readonly cells: string[];
  readonly isNumeric: boolean;
  width: number;
}

/** Aligned lines that fit the layout's width, and the headings of the columns that do not. */
export function tableLines(
  headings: readonly string[],
  rows: readonly (readonly unknown[])[],
  { columns: room, paint }: Layout,
): { lines: string[]; dropped: string[] } {
  const columns = headings.map((heading, index) => columnOf(heading, rows.map((row) => row[index]), room));
  const excess = (width = (column: Column) => column.width) =>
    columns.reduce((sum, column) => sum + width(column) + GAP, -GAP) - room;
  const least = ({ isNumeric, width }: Column) => isNumeric ? width : Math.min(width, NARROWEST_TEXT);
  const all = [...columns];
  const dropWhile = (isNeeded: () => boolean, canGo: (column: Column, index: number) => boolean) => {
    for (let index; columns.length > 1 && isNeeded() && (index = columns.findLastIndex(canGo)) >= 0;) {
      columns.splice(index, 1);
    }
  };
  const isTooWide = () => excess(least) > 0;
  const repeats = ({ cells }: Column, index: number) =>
    columns.slice(0, index).some((earlier) => earlier.cells.every((cell, row) => cell === cells[row]));
  const isMinor = ({ heading }: Column) => !MAIN_HEADINGS.includes(heading);
  const isUniform = ({ cells }: Column) => cells.length > 1 && cells.every((cell) => cell === cells[0]);
  dropWhile(
    () => excess() > 0,
    (column, index) => rows.length > 1 && isMinor(column) && repeats(column, index),
  );
  dropWhile(isTooWide, (column) => isMinor(column) && isUniform(column));
  dropWhile(isTooWide, isMinor);
  dropWhile(isTooWide, () => true);
  while (excess() > 0) {
    const [widest] = columns.filter(({ isNumeric }) => !isNumeric).sort((a, b) => b.width - a.width);
    if (!widest || widest.width <= 1) break;
    widest.width--;
  }
  const line = (textOf: (column: Column) => string) =>
    columns.map((column) => {
      const text = room === Infinity ? textOf(column) : shortenCell(textOf(column), column.width);
      return padded(text, column.width, column.isNumeric);
    }).join(" ".repeat(GAP)).trimEnd();
  const dropped = all.flatMap((column, index) =>
    columns.includes(column) ? [] : [column.heading || `[${index}]`]
  );
  const heading = line((column) => column.heading);
  const body = rows.map((_, row) => {
    if (row % 1024 === 0) checkInterrupt();
    return line(({ cells }) => cells[row]);
  });
  return { lines: heading === "" ? body : [paint("bold", heading), ...body], dropped };
}

function columnOf(heading: string, values: unknown[], room: number): Column {
  checkInterrupt();
  const decimals = /[Pp]ercent$|Change$/.test(heading) ? 2 : heading === "time" ? 6 : 0;
  const hasFractions = decimals > 0 &&
    values.some((value) => typeof value === "number" && !Number.isInteger(value));
  const cells = values.map((value) =>
    hasFractions && typeof value === "number" ? value.toFixed(decimals) : cellText(value)
  );
  const isNumeric = values.every((value) => ["number", "bigint"].includes(typeof (value ?? 0)));
  const widest = room === Infinity ? WIDEST_PADDING : room;
  const width = cells.reduce(
    (most, cell) => Math.max(most, Math.min(widthOf(cell), widest)),
    widthOf(heading),
  );
  return { heading: printable(heading), cells, isNumeric, width };
}
