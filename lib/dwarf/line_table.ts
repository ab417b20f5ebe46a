import { DEAD, MAX_KEY } from "./code_map.ts";
import { IntList } from "./int_list.ts";
import type { LineHeader } from "./line_header.ts";
import { NOT_FOUND, type RangeIndex, RangeList } from "./range_index.ts";
import { Scanner } from "./scanner.ts";

/** The fields of one row in `LineTable.rows`. */
export const ROW = { key: 0, file: 1, line: 2, column: 3, discriminator: 4, fields: 5 } as const;

/** The rows of a line program. Of the rows at one address only the last is kept: the others cover nothing. */
export class LineTable {
  constructor(
    readonly rows: Int32Array,
    /** For each sequence, where its rows start and where the row is that ends it. */
    readonly sequences: Int32Array,
    readonly index: RangeIndex,
  ) {}

  /** Where the row that covers the key starts, or `NOT_FOUND`. */
  find(key: number): number {
    const sequence = this.index.find(key);
    if (sequence === NOT_FOUND) return NOT_FOUND;
    const { rows } = this;
    let row = this.sequences[sequence];
    for (let count = (this.sequences[sequence + 1] - row) / ROW.fields | 0; count > 1;) {
      const half = count >> 1;
      if (rows[row + half * ROW.fields] <= key) row += half * ROW.fields;
      count -= half;
    }
    return row;
  }

  /** A table that outlasts the next `runLineProgram`. */
  copy(): LineTable {
    return new LineTable(this.rows.slice(), this.sequences.slice(), this.index);
  }
}

const rows = new IntList(1 << 14);
const sequences = new IntList();
const spans = new RangeList();

/** Runs a line program (DWARF 5, section 6.2.5). The table is valid until the next call. */
export function runLineProgram(header: LineHeader): LineTable {
  const { section, unit } = header;
  const program = new Scanner(section.borrow(header.programOffset, header.programSize), unit.file.isLittle);
  rows.length = sequences.length = 0;
  spans.clear();
  while (program.at < program.bytes.length) runSequence(header, program);
  const view = (list: IntList) => list.data.subarray(0, list.length);
  return new LineTable(view(rows), view(sequences), spans.index("first"));
}

/** DW_LNS_* and DW_LNE_*. An enum of this kind compiles to plain numbers, and so to a jump table. */
const enum Opcode {
  Extended,
  Copy,
  AdvancePc,
  AdvanceLine,
  SetFile,
  SetColumn,
  NegateStatement,
  SetBasicBlock,
  ConstAddPc,
  FixedAdvancePc,
  EndSequence = 1,
  SetAddress = 2,
  SetDiscriminator = 4,
}

/** For each special opcode, what it adds to the address and to the line. Few tables differ in these. */
const addressSteps = new Int32Array(256);
const lineSteps = new Int32Array(256);
let stepsKind = 0;

function prepareSteps({ opcodeBase, lineBase, lineRange, instructionSize }: LineHeader): void {
  const kind = opcodeBase << 24 | (lineBase & 0xff) << 16 | lineRange << 8 | instructionSize;
  if (kind === stepsKind) return;
  stepsKind = kind;
  for (let step = 0; opcodeBase + step < 256; step++) {
    addressSteps[opcodeBase + step] = Math.floor(step / lineRange) * instructionSize;
    lineSteps[opcodeBase + step] = lineBase + step % lineRange;
  }
}

function runSequence(header: LineHeader, program: Scanner): void {
  prepareSteps(header);
  const { opcodeBase, instructionSize } = header;
  const bytes = program.bytes;
  let first = rows.length;
  // The address is `base` plus `offset`, so that a dropped function's rows stay dead as they advance.
  let base = DEAD;
  let offset = 0;
  let lastOffset = -1;
  let row = 0;
  // The file register starts at 1 in DWARF 5 too, although its files count from 0.
  let file = 1;
  let line = 1;
  let column = 0;
  let discriminator = 0;
  while (program.at < bytes.length) {
    const opcode = bytes[program.at++];
    if (opcode >= opcodeBase) {
      offset = offset + addressSteps[opcode] | 0;
      line = line + lineSteps[opcode] | 0;
    } else {
      switch (opcode) {
        case Opcode.Copy:
          break;
        case Opcode.AdvancePc:
          offset = offset + Math.imul(program.uleb(), instructionSize) | 0;
          continue;
        case Opcode.AdvanceLine:
          line = line + program.sleb() | 0;
          continue;
        case Opcode.SetFile:
          file = program.uleb() | 0;
          continue;
        case Opcode.SetColumn:
          column = program.uleb() | 0;
          continue;
        case Opcode.NegateStatement:
        case Opcode.SetBasicBlock:
          continue;
        case Opcode.ConstAddPc:
          offset = offset + addressSteps[255] | 0;
          continue;
        case Opcode.FixedAdvancePc:
          offset = offset + program.u16() | 0;
          continue;
        case Opcode.Extended: {
          const length = program.uleb();
          const end = program.at + length;
          if (end > bytes.length) header.section.fail(header.programOffset + program.at, "truncated opcode");
          const extended = length === 0 ? 0 : program.u8();
          if (extended === Opcode.SetDiscriminator) discriminator = program.uleb() | 0;
          else if (extended === Opcode.SetAddress) {
            const key = program.key(length - 1, header.unit.code);
            if (base >= 0 && key >= base + lastOffset && key >= base) offset = key - base;
            else {
              endSequence(first, base + offset);
              first = rows.length;
              base = key;
              offset = 0;
              lastOffset = -1;
            }
          }
          program.at = end | 0;
          if (extended === Opcode.EndSequence) return endSequence(first, base + offset);
          continue;
        }
        default:
          for (let count = header.operandCount(opcode); count > 0; count--) program.uleb();
          continue;
      }
    }
    if (base >= 0 && offset >= lastOffset && offset >= 0) {
      if (offset > lastOffset) row = rows.extend(ROW.fields);
      const data = rows.data;
      data[row + ROW.key] = base + offset | 0;
      data[row + ROW.file] = file;
      data[row + ROW.line] = line;
      data[row + ROW.column] = column;
      data[row + ROW.discriminator] = discriminator;
      lastOffset = offset;
    }
    discriminator = 0;
  }
  header.section.fail(header.programOffset + bytes.length, "a sequence of lines has no end");
}

function endSequence(first: number, endKey: number): void {
  if (first === rows.length) return;
  const end = rows.extend(ROW.fields);
  rows.data[end + ROW.key] = Math.min(endKey, MAX_KEY);
  if (endKey <= rows.data[first]) return;
  spans.add(rows.data[first], rows.data[end], sequences.length);
  sequences.pushPair(first, end);
}
