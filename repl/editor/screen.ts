import { printable } from "../../lib/bytes/text.ts";
import { flush, print } from "../../lib/commands/cli/output.ts";
import { outputScreen, terminalSize } from "../../lib/host/terminal.ts";
import { fitting, padded, widthOf } from "../../lib/render/width.ts";
import { stylesOf } from "./colours.ts";

export const CONTINUATION_PROMPT = "... ";

interface Row {
  text: string;
  /** The row goes on from a full one. The terminal wraps there by itself, so that copying gives one line. */
  readonly isWrapped: boolean;
}

export function write(text: string): void {
  print(text);
  flush();
}

/** Draws the input being edited over its last drawing. */
export class Screen {
  #cursorRow = 0;
  /** The last drawing, if the cursor is at its end. */
  #drawn?: string;

  /** `cursor` is an index into `text`. An input taller than the terminal is cut, unless `isWhole`. */
  draw(prompt: string, text: string, cursor: number, isWhole = false): void {
    const { columns, rows: height } = terminalSize();
    const styles = outputScreen().isColored ? stylesOf(text) : [];
    const styleAt = (index: number) => styles[index - prompt.length] ?? 0;
    const { rows, row, column } = layOut(prompt + text, prompt.length + cursor, columns, styleAt);
    const first = isWhole ? 0 : Math.max(0, row - height + 1);
    const shown = rows.slice(first, isWhole ? undefined : first + height);
    const drawing = shown.map((each, index) => (index === 0 || each.isWrapped ? "" : "\r\n") + each.text)
      .join("");
    const move = (count: number, direction: string) => count > 0 ? `\x1b[${count}${direction}` : "";
    const isAtEnd = cursor === text.length;
    if (isAtEnd && this.#drawn !== undefined && drawing.startsWith(this.#drawn)) {
      write(drawing.slice(this.#drawn.length));
    } else {
      const back = isAtEnd ? "" : `${move(first + shown.length - 1 - row, "A")}\r${move(column, "C")}`;
      write(`${move(this.#cursorRow, "A")}\r\x1b[J${drawing}${back}`);
    }
    this.#cursorRow = row - first;
    this.#drawn = isAtEnd ? drawing : undefined;
  }

  /** Leaves the input on the screen, and moves below it. */
  finish(prompt: string, text: string, mark = ""): void {
    this.draw(prompt, text, text.length, true);
    write(`${mark}\r\n`);
    this.forget();
  }

  /** The next drawing starts where the cursor is. */
  forget(): void {
    this.#cursorRow = 0;
    this.#drawn = undefined;
  }

  /** Output that lacks a final newline must not be drawn over: a row of spaces wraps only after such. */
  startOnFreshRow(): void {
    write(`${" ".repeat(terminalSize().columns)}\r`);
    this.forget();
  }

  /** Lists words in columns, as many as fit half the terminal. */
  list(words: readonly string[]): void {
    const { columns, rows } = terminalSize();
    const room = Math.max(4, rows >> 1);
    const cells = words.slice(0, room * columns >> 2).map((word) => fitting(printable(word), columns - 1));
    const width = Math.max(...cells.map(widthOf)) + 2;
    const across = Math.max(1, Math.floor(columns / width));
    const count = Math.min(cells.length, across * room);
    for (let start = 0; start < count; start += across) {
      write(
        `${cells.slice(start, start + across).map((cell) => padded(cell, width)).join("").trimEnd()}\r\n`,
      );
    }
    if (count < words.length) write(`... ${words.length - count} more\r\n`);
  }
}

function layOut(
  text: string,
  cursor: number,
  columns: number,
  styleAt: (index: number) => number,
): { rows: Row[]; row: number; column: number } {
  const rows: Row[] = [{ text: "", isWrapped: false }];
  const place = { row: 0, column: 0 };
  let column = 0;
  let index = 0;
  const startRow = (text: string, isWrapped: boolean) => {
    rows.push({ text, isWrapped });
    column = text.length;
  };
  for (const character of [...text, ""]) {
    const isEnd = character === "" || character === "\n";
    const shown = isEnd ? "" : character === "\t" ? "  " : printable(character);
    const cells = isEnd ? 0 : widthOf(shown);
    if (column + cells > columns) startRow("", column === columns);
    else if (isEnd && index === cursor && column === columns) startRow("", false);
    if (index === cursor) Object.assign(place, { row: rows.length - 1, column });
    if (character === "\n") startRow(CONTINUATION_PROMPT, false);
    // Each character ends its own style, so that any row can be the first one drawn.
    const style = shown && styleAt(index);
    rows.at(-1)!.text += style ? `\x1b[${style}m${shown}\x1b[0m` : shown;
    column += cells;
    index += character.length;
  }
  return { rows, ...place };
}
