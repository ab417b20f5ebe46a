// A view as text for people.
import { hex } from "../bytes/address.ts";
import { bytesToHex, printable } from "../bytes/text.ts";
import type { PointerView, View } from "./describe.ts";
import type { Text } from "./scalars.ts";

/** A run of equal items is folded from this length on. */
const SHORTEST_RUN = 8;
const INDENT = "  ";

/** Text, or a bracketed list that goes on one line if it fits. */
type Piece = string | { readonly open: string; readonly parts: readonly Piece[]; readonly close: string };

function prefixed(prefix: string, piece: Piece): Piece {
  return typeof piece === "string" ? prefix + piece : { ...piece, open: prefix + piece.open };
}

function quoted({ text, invalid, isCut, count }: Text): string {
  const escapeByte = (byte: number) =>
    byte < 0x80 ? JSON.stringify(String.fromCharCode(byte)).slice(1, -1) : `\\x${byte.toString(16)}`;
  const body = invalid ? `"${Array.from(invalid, escapeByte).join("")}"` : JSON.stringify(text);
  const short = body.replace(/\\(u00(..)|.)/g, (escape, _, digits) => digits ? `\\x${digits}` : escape);
  return short + (!isCut ? "" : count === undefined ? "..." : `... (${count} in all)`);
}

function pointerPiece({ address, symbol, realClass, realAddress, target, isCycle }: PointerView): Piece {
  if (address === 0n) return "NULL";
  const start = [
    realClass && `(${realClass} *)`,
    address === null ? "<optimized-out pointer>" : hex(realAddress ?? address),
    symbol && `<${symbol}>`,
    realAddress !== undefined && `(base at ${hex(address!)})`,
  ];
  const text = start.filter(Boolean).join(" ");
  if (!target) return isCycle ? `${text} <cycle>` : text;
  return prefixed(
    target.kind === "text" || target.kind === "absent" ? `${text} ` : `${text} -> `,
    pieceOf(target),
  );
}

function moreText(more: number | null): string[] {
  return more === 0 ? [] : [more === null ? "..." : `... ${more} more`];
}

function folded(pieces: readonly Piece[]): Piece[] {
  const texts = pieces.map(oneLine);
  const result: Piece[] = [];
  for (let start = 0, end = 0; start < pieces.length; start = end) {
    while (texts[end] === texts[start]) end++;
    if (end - start < SHORTEST_RUN) result.push(...pieces.slice(start, end));
    else {
      const [piece, mark] = [pieces[start], ` <repeats ${end - start} times>`];
      result.push(typeof piece === "string" ? piece + mark : { ...piece, close: piece.close + mark });
    }
  }
  return result;
}

function pieceOf(view: View): Piece {
  switch (view.kind) {
    case "absent":
      return `<${view.reason}>`;
    case "cut":
      return "{...}";
    case "scalar":
      return view.text;
    case "text":
      return quoted(view);
    case "bytes":
      return view.bytes.length >= SHORTEST_RUN && !view.bytes.some(Boolean) &&
          view.count === view.bytes.length
        ? `[0 <repeats ${view.count} times>]`
        : `bytes ${bytesToHex(view.bytes)}${
          view.count > view.bytes.length ? `... (${view.count} in all)` : ""
        }`;
    case "pointer":
      return pointerPiece(view);
    case "struct":
      return {
        open: "{",
        parts: view.fields.map(([name, field]) => prefixed(`${name} = `, pieceOf(field))),
        close: "}",
      };
    case "list": {
      const parts = [...folded(view.items.map(pieceOf)), ...moreText(view.more)];
      return view.isTuple ? { open: "(", parts, close: ")" } : { open: "[", parts, close: "]" };
    }
    case "map": {
      const entries = view.entries.map(([key, value]) =>
        prefixed(key.kind === "cut" ? "" : `${oneLine(pieceOf(key))}: `, pieceOf(value))
      );
      return { open: "{", parts: [...entries, ...moreText(view.more)], close: "}" };
    }
    case "case": {
      const { label, inner } = view;
      if (!inner) return label;
      const isBracketed = inner.kind === "list" && inner.isTuple;
      return isBracketed
        ? prefixed(label, pieceOf(inner))
        : { open: `${label}(`, parts: [pieceOf(inner)], close: ")" };
    }
  }
}

function oneLine(piece: Piece): string {
  return typeof piece === "string" ? piece : piece.open + piece.parts.map(oneLine).join(", ") + piece.close;
}

/** The length of `oneLine`, or any number over `room`. */
function widthOf(piece: Piece, room: number): number {
  if (typeof piece === "string") return piece.length;
  let width = piece.open.length + piece.close.length;
  for (let index = 0; index < piece.parts.length && width <= room; index++) {
    width += widthOf(piece.parts[index], room - width) + (index > 0 ? 2 : 0);
  }
  return width;
}

function addLines(piece: Piece, indent: string, end: string, width: number, lines: string[]): void {
  const room = width - indent.length - end.length;
  if (typeof piece === "string" || piece.parts.length === 0 || widthOf(piece, room) <= room) {
    lines.push(indent + oneLine(piece) + end);
    return;
  }
  lines.push(indent + piece.open);
  const isFilled = piece.open.endsWith("[") && piece.parts.every((part) => typeof part === "string");
  piece.parts.forEach((part, index) => {
    const hasRoom = isFilled && index > 0 && lines.at(-1)!.length + (part as string).length + 2 <= width;
    if (hasRoom) lines[lines.length - 1] += ` ${part},`;
    else addLines(part, indent + INDENT, ",", width, lines);
  });
  lines.push(indent + piece.close + end);
}

/** The text of a view, safe for a terminal, in lines that keep to `width` where they can. */
export function viewText(view: View, width: number, prefix = ""): string {
  const lines: string[] = [];
  addLines(prefixed(prefix, pieceOf(view)), "", "", width, lines);
  return lines.map(printable).join("\n");
}
