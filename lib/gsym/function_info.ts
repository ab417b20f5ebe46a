import type { Cursor } from "../bytes/cursor.ts";
import { checkLimit } from "../bytes/limits.ts";

const PART = { end: 0, lines: 1, inlined: 2 };
/** The opcodes of a line table. Each higher one moves both the address and the line, and adds a row. */
const OPCODE = { end: 0, setFile: 1, advanceAddress: 2, advanceLine: 3, firstSpecial: 4 };

/** A row holds from its offset in the function up to the next row's. */
export interface Row {
  readonly offset: number;
  readonly file: number;
  readonly line: number;
}

/** A function, or a call that is inlined in it. Ranges are offsets in the function. */
export interface Scope {
  readonly ranges: readonly (readonly [start: number, end: number])[];
  readonly name: number;
  readonly callFile: number;
  readonly callLine: number;
  readonly children: readonly Scope[];
}

export interface FunctionInfo {
  readonly size: number;
  readonly name: number;
  readonly rows: readonly Row[];
  /** The calls that are inlined directly in the function. */
  readonly calls: readonly Scope[];
}

/** Reads the record at the cursor. Parts of a kind that is not known are passed over. */
export function readFunctionInfo(cursor: Cursor): FunctionInfo {
  const [size, name] = [cursor.u32(), cursor.u32()];
  let rows: readonly Row[] = [];
  let calls: readonly Scope[] = [];
  for (let kind; (kind = cursor.u32()) !== PART.end;) {
    const part = cursor.sub(cursor.u32(), "function info");
    if (kind === PART.lines) rows = readRows(part);
    else if (kind === PART.inlined) calls = readScope(part, 0, 0)?.children ?? [];
  }
  return { size, name, rows, calls };
}

function readRows(cursor: Cursor): Row[] {
  const leastStep = cursor.sleb();
  const stepCount = cursor.sleb() - leastStep + 1;
  if (!(stepCount > 0)) cursor.fail("damaged line table");
  const rows: Row[] = [];
  for (let offset = 0, file = 1, line = cursor.uleb(), opcode; (opcode = cursor.u8()) !== OPCODE.end;) {
    if (opcode === OPCODE.setFile) file = cursor.uleb();
    else if (opcode === OPCODE.advanceLine) line += cursor.sleb();
    else if (opcode === OPCODE.advanceAddress) rows.push({ offset: offset += cursor.uleb(), file, line });
    else {
      line += leastStep + (opcode - OPCODE.firstSpecial) % stepCount;
      rows.push({ offset: offset += Math.floor((opcode - OPCODE.firstSpecial) / stepCount), file, line });
    }
    checkLimit("records", rows.length, "the number of rows", cursor.place);
  }
  return rows;
}

/** A scope with no ranges ends a list of children. Ranges are stored from the start of the parent's first. */
function readScope(cursor: Cursor, base: number, depth: number): Scope | undefined {
  checkLimit("depth", depth, "the nesting of inlined calls", cursor.place);
  const count = cursor.uleb();
  if (count === 0) return undefined;
  cursor.need(2 * count, "address ranges");
  const ranges = Array.from({ length: count }, () => {
    const start = base + cursor.uleb();
    return [start, start + cursor.uleb()] as const;
  });
  const [hasChildren, name, callFile, callLine] = [cursor.u8(), cursor.u32(), cursor.uleb(), cursor.uleb()];
  const children: Scope[] = [];
  for (let child; hasChildren && (child = readScope(cursor, ranges[0][0], depth + 1));) children.push(child);
  return { ranges, name, callFile, callLine, children };
}
