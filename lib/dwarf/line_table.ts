import { IntList } from "./int_list.ts";
import type { LineHeader } from "./line_header.ts";
import { type RangeIndex, RangeList } from "./range_index.ts";
import { Scanner } from "./scanner.ts";

/** The fields of one row in `LineTable.rows`. */
export const enum Row {
  Key,
  File,
  Line,
  Column,
  Discriminator,
  Fields,
}

/** The rows of a line program. Of the rows at one address only the last is kept: the others cover nothing. */
export class LineTable {
  constructor(
    readonly rows: Int32Array,
    /** For each sequence, where its rows start and where the row is that ends it. */
    readonly sequences: Int32Array,
    readonly index: RangeIndex,
  ) {}

  /** Sets, for each key, where the row that covers it starts, or -1. */
  findAll(keys: Int32Array, count: number, found: Int32Array): void {
    const { rows, sequences } = this;
    this.index.findAll(keys, count, found);
    for (let index = 0; index < count; index++) {
      const sequence = found[index];
      if (sequence < 0) continue;
      let row = sequences[sequence];
      for (let left = (sequences[sequence + 1] - row) / Row.Fields | 0; left > 1;) {
        const half = left >> 1;
        if (rows[row + half * Row.Fields] <= keys[index]) row += half * Row.Fields;
        left -= half;
      }
      found[index] = row;
    }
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
  prepareSteps(header);
  while (program.at < program.bytes.length) runSequence(header, program);
  const view = (list: IntList) => list.data.subarray(0, list.length);
  return new LineTable(view(rows), view(sequences), spans.index("first"));
}

/** DW_LNS_*. */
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
}

/** DW_LNE_*. */
const enum Extended {
  EndSequence = 1,
  SetAddress = 2,
  SetDiscriminator = 4,
}

/** For each special opcode: what it adds to the address and, from 256 on, to the line. Few tables differ. */
const specialSteps = new Int32Array(512);
let stepsKind = 0;

function prepareSteps({ opcodeBase, lineBase, lineRange, instructionSize }: LineHeader): void {
  const kind = opcodeBase << 24 | (lineBase & 0xff) << 16 | lineRange << 8 | instructionSize;
  if (kind === stepsKind) return;
  stepsKind = kind;
  for (let step = 0; opcodeBase + step < 256; step++) {
    specialSteps[opcodeBase + step] = Math.floor(step / lineRange) * instructionSize;
    specialSteps[256 + opcodeBase + step] = lineBase + step % lineRange;
  }
}

function runSequence(header: LineHeader, program: Scanner): void {
  const { opcodeBase, instructionSize } = header;
  const { bytes } = program;
  const steps = specialSteps;
  const end = bytes.length;
  let at = program.at;
  let data = rows.data;
  let first = rows.length;
  let row = first - Row.Fields;
  // The address is `base` plus `offset`, so that a dropped function's rows stay dead as they advance.
  let base = -1;
  let offset = 0;
  let lastOffset = -1;
  // The file register starts at 1 in DWARF 5 too, although its files count from 0.
  let file = 1;
  let line = 1;
  let column = 0;
  let discriminator = 0;
  while (at < end) {
    const opcode = bytes[at++];
    if (opcode >= opcodeBase) {
      offset = offset + steps[opcode] | 0;
      line = line + steps[256 + opcode] | 0;
    } else if (opcode === Opcode.SetColumn && at < end && bytes[at] < 0x80) {
      column = bytes[at++];
      continue;
    } else if (opcode === Opcode.NegateStatement) continue;
    else if (opcode !== Opcode.Copy) {
      let operand = 0;
      let shift = 0;
      if (opcode <= Opcode.SetColumn) {
        for (let byte = 0x80; byte >= 0x80 && at < end; shift += 7) {
          byte = bytes[at++];
          if (shift < 32) operand |= (byte & 0x7f) << shift;
        }
      }
      if (opcode === Opcode.AdvanceLine) {
        line = line + (shift < 32 ? operand << -shift >> -shift : operand) | 0;
      } else if (opcode === Opcode.SetFile) file = operand;
      else if (opcode === Opcode.ConstAddPc) offset = offset + steps[255] | 0;
      else if (opcode === Opcode.AdvancePc) offset = offset + Math.imul(operand, instructionSize) | 0;
      else if (opcode === Opcode.SetColumn) column = operand;
      else if (opcode !== Opcode.Extended) {
        program.at = at;
        offset = offset + passRareOpcode(header, program, opcode) | 0;
        at = program.at;
      } else if (operand < 0 || operand > end - at) break;
      else if (operand > 0) {
        const extended = bytes[at];
        program.at = at + 1;
        at += operand;
        if (extended === Extended.SetDiscriminator) discriminator = program.uleb() | 0;
        else if (extended === Extended.SetAddress || extended === Extended.EndSequence) {
          const key = extended === Extended.SetAddress ? program.key(operand - 1, header.unit.code) : -1;
          if (base >= 0 && key >= base && key - base >= lastOffset) offset = key - base;
          else {
            endSequence(first, row + Row.Fields, base, offset);
            program.at = at;
            if (extended === Extended.EndSequence) return;
            data = rows.data;
            row = (first = rows.length) - Row.Fields;
            base = key;
            offset = 0;
            lastOffset = -1;
          }
        }
      }
      continue;
    }
    if ((base | offset) >= 0 && offset >= lastOffset) {
      if (offset > lastOffset && (row += Row.Fields) + Row.Fields > data.length) {
        data = rows.reserve(row + Row.Fields);
      }
      data[row + Row.Key] = base + offset | 0;
      data[row + Row.File] = file;
      data[row + Row.Line] = line;
      data[row + Row.Column] = column;
      data[row + Row.Discriminator] = discriminator;
      lastOffset = offset;
    }
    discriminator = 0;
  }
  header.section.fail(header.programOffset + at, "a sequence of lines has no end");
}

/** Returns what the opcode adds to the address. */
function passRareOpcode(header: LineHeader, program: Scanner, opcode: number): number {
  if (opcode === Opcode.FixedAdvancePc) return program.u16();
  for (let count = header.operandCount(opcode); count > 0; count--) program.uleb();
  return 0;
}

function endSequence(first: number, end: number, base: number, offset: number): void {
  if (first === end) return;
  const data = rows.reserve(rows.length = end + Row.Fields);
  data[end + Row.Key] = Math.min(base + offset, 0x7fffffff);
  if (data[end] <= data[first]) return;
  spans.add(data[first], data[end], sequences.length);
  sequences.pushPair(first, end);
}
