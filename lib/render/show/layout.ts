import { fitting, widthOf } from "../width.ts";

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 } as const;

export type Paint = (style: keyof typeof STYLES, text: string) => string;

export function painter(isColored: boolean): Paint {
  return (style, text) => isColored && text !== "" ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
}

/** How much room a value has. */
export interface Layout {
  readonly columns: number;
  /** The most items of a list, or lines of a text. */
  readonly rows: number;
  readonly paint: Paint;
}

/** All of a value, as wide as the screen, unless `room` says otherwise. */
export function layoutFor(
  screen: { columns: number; isColored: boolean },
  room: { rows?: number; columns?: number } = {},
): Layout {
  return {
    rows: Math.max(1, room.rows ?? Infinity),
    columns: Math.max(1, room.columns ?? screen.columns),
    paint: painter(screen.isColored),
  };
}

export function shorten(text: string, width: number): string {
  return widthOf(text) <= width ? text : `${fitting(text, width - 1)}…`;
}

/** The same for a cell, which if it is a path keeps its end: the file's name. */
export function shortenCell(text: string, width: number): string {
  if (widthOf(text) <= width || !/^\.{0,2}\//.test(text)) return shorten(text, width);
  return `…${fitting(text, width - 1, "last")}`;
}

/** Breaks a text at spaces into lines of at most `width`, where its words allow. */
export function wrapped(text: string, width: number): string[] {
  if (width === Infinity) return [text];
  const lines = text.match(new RegExp(`.{1,${Math.max(width, 20)}}(?: |$)|\\S+ ?`, "g")) ?? [];
  return lines.map((line) => line.trimEnd());
}

export function leftOut(count: number | undefined, noun: string, { paint }: Layout): string[] {
  if (count === 0) return [];
  const amount = count === undefined ? `more ${noun}s` : `${count} more ${noun}${count === 1 ? "" : "s"}`;
  return [paint("dim", `... ${amount}`)];
}
