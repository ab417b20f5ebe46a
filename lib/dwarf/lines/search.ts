import { isPathMeant, partsOfPath } from "../../symbol/line_finder.ts";
import type { LineCode } from "../../symbol/lookup.ts";
import type { DecodedUnit } from "./decoded_unit.ts";
import type { Dwarf } from "../dwarf.ts";
import { AT, TAG } from "../read/constants.ts";
import { Action, policy } from "../read/entry.ts";
import { LineHeader } from "./header.ts";
import { Row } from "./table.ts";
import { rangesOf } from "../read/ranges.ts";
import type { Unit } from "../read/unit.ts";

/** Start key, end key and the id of the file. */
type Piece = [number, number, number];

/**
 * Finds the code of a source line in every file whose path ends in `path`. If the line has no code of its own
 * because it holds only inlined calls, the result is the code of those calls.
 */
export function findLine(dwarf: Dwarf, path: string, line: number): LineCode {
  const { strings } = dwarf.context;
  const filesOf = fileMatcher(dwarf, path);
  const own: Piece[] = [];
  const inlined: Piece[] = [];
  const allFiles = new Set<number>();
  let nextLine = Infinity;
  dwarf.context.startLookup();
  dwarf.units.forEach((unit) => {
    const files = filesOf(unit);
    for (const id of files.values()) allFiles.add(id);
    const decoded = files.size > 0 ? dwarf.decode(unit.header.offset, false) : undefined;
    if (!decoded) return;
    nextLine = Math.min(nextLine, addRows(decoded, files, line, own));
    if (own.length === 0) addCalls(decoded, files, line, inlined);
  });
  const ranges = joined(own.length > 0 ? own : inlined).map(([start, end, file]) => {
    const address = dwarf.addressOf(start);
    return { address, end: address + BigInt(end - start), file: strings.text(file) };
  });
  const files = [...new Set([...allFiles].map((id) => strings.text(id)))];
  return { ranges, files, nextLine: nextLine === Infinity ? null : nextLine };
}

/** Gives, for a unit, the ids of the matching paths by file number. */
function fileMatcher({ context: { strings } }: Dwarf, path: string): (unit: Unit) => Map<number, number> {
  const wanted = partsOfPath(path);
  const hasName = new Map<number, boolean>();
  return (unit) => {
    const files = new Map<number, number>();
    if (unit.lineOffset < 0 || unit.isPartial) return files;
    const header = new LineHeader(unit);
    for (let file = 0; file < header.fileCount; file++) {
      const name = header.name(file);
      if (!hasName.has(name)) hasName.set(name, partsOfPath(strings.text(name)).at(-1) === wanted.at(-1));
      if (!hasName.get(name)) continue;
      if (isPathMeant(strings.text(header.path(file)), path)) files.set(file, header.path(file));
    }
    return files;
  };
}

/** Returns the first later line of these files that has code. */
function addRows({ lines }: DecodedUnit, files: Map<number, number>, line: number, pieces: Piece[]): number {
  let nextLine = Infinity;
  if (!lines) return nextLine;
  const { rows, sequences } = lines;
  for (let at = 0; at < sequences.length; at += 2) {
    for (let row = sequences[at]; row < sequences[at + 1]; row += Row.Fields) {
      const file = files.get(rows[row + Row.File]);
      const end = rows[row + Row.Fields + Row.Key];
      if (file === undefined || end <= rows[row + Row.Key]) continue;
      if (rows[row + Row.Line] === line) pieces.push([rows[row + Row.Key], end, file]);
      else if (rows[row + Row.Line] > line) nextLine = Math.min(nextLine, rows[row + Row.Line]);
    }
  }
  return nextLine;
}

function addCalls(decoded: DecodedUnit, files: Map<number, number>, line: number, pieces: Piece[]): void {
  const entries = decoded.entries();
  const everyCall = policy(Action.Descend, [], TAG.inlinedSubroutine);
  entries.readAt(entries.unit.header.rootAt);
  for (entries.enter(); entries.seek(everyCall, 0); entries.enter()) {
    const file = entries.has(AT.callFile) ? files.get(entries.get(AT.callFile)) : undefined;
    if (file === undefined || entries.get(AT.callLine) !== line) continue;
    const { data, length } = rangesOf(entries);
    for (let at = 0; at < length; at += 2) pieces.push([data[at], data[at + 1], file]);
  }
}

/** Sorts the pieces, and merges those that overlap or that are adjacent and from one file. */
function joined(pieces: Piece[]): Piece[] {
  const result: Piece[] = [];
  for (const piece of pieces.sort((a, b) => a[0] - b[0])) {
    const last = result.at(-1);
    if (last && piece[0] < last[1] + Number(piece[2] === last[2])) last[1] = Math.max(last[1], piece[1]);
    else result.push(piece);
  }
  return result;
}
