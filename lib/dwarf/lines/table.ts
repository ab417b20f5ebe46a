import { IntList } from "../../bytes/tables/int_list.ts";
import type { LineHeader } from "./header.ts";
import { type RangeIndex, RangeList } from "./range_index.ts";
import { Scanner } from "../read/scanner.ts";

/** The fields of one row in `LineTable.rows`. */
export const enum Row {
  Key,
  File,
  Line,
  Column,
  Discriminator,
  Fields,
}

/** The rows of a line program. Only the last row at an address is kept, as the others cover no code. */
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

/** The line state machine, and the table that it is building. */
export class LineScratch {
  readonly rows: IntList = new IntList();
  readonly sequences: IntList = new IntList();
  /** The range of keys that each sequence covers. */
  readonly spans: RangeList = new RangeList();
  readonly registers: Int32Array = new Int32Array(Register.Count);
  /** For each special opcode: what it adds to the address and, from index 256 on, to the line. */
  readonly specialSteps: Int32Array = new Int32Array(512);
  /** The header fields that `specialSteps` was computed from. Most units of a binary share them. */
  stepsKind = 0;
}

/** Runs a line program (DWARF 5, section 6.2.5). The table is valid until the next call. */
export function runLineProgram(header: LineHeader): LineTable {
  const { section, unit } = header;
  const program = new Scanner(section.borrow(header.programOffset, header.programSize), unit.file.isLittle);
  const scratch = unit.file.context.scratch.lines;
  const { rows, sequences, spans } = scratch;
  rows.length = sequences.length = 0;
  spans.clear();
  prepareSteps(scratch, header);
  while (program.at < program.bytes.length) runSequence(scratch, header, program);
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

function prepareSteps(
  scratch: LineScratch,
  { opcodeBase, lineBase, lineRange, instructionSize }: LineHeader,
): void {
  const kind = opcodeBase << 24 | (lineBase & 0xff) << 16 | lineRange << 8 | instructionSize;
  if (kind === scratch.stepsKind) return;
  scratch.stepsKind = kind;
  const specialSteps = scratch.specialSteps.fill(0);
  for (let step = 0; opcodeBase + step < 256; step++) {
    specialSteps[opcodeBase + step] = Math.floor(step / lineRange) * instructionSize;
    specialSteps[256 + opcodeBase + step] = lineBase + step % lineRange;
  }
}

/** The state machine's registers, in an array so that two loops can share them. */
const enum Register {
  At,
  /** Where the latest row starts. */
  Row,
  /** The address is a key plus an offset, so that a dropped function's rows stay dead as they advance. */
  Base,
  Offset,
  LastOffset,
  File,
  Line,
  Column,
  Discriminator,
  Count,
}

function runSequence(scratch: LineScratch, header: LineHeader, program: Scanner): void {
  const { rows, registers, specialSteps } = scratch;
  const { bytes } = program;
  let first = startRows(scratch, -1);
  // The file register starts at 1 in DWARF 5 too, although its files count from 0.
  registers[Register.File] = registers[Register.Line] = 1;
  registers[Register.Column] = registers[Register.Discriminator] = 0;
  while (program.at < bytes.length) {
    // No opcode makes more than one row.
    const end = Math.min(bytes.length, program.at + 4096);
    const data = rows.reserve(registers[Register.Row] + (end - program.at + 2) * Row.Fields);
    registers[Register.At] = program.at;
    runUsualOpcodes(bytes, end, header, registers, specialSteps, data);
    if ((program.at = registers[Register.At]) >= end) continue;
    const opcode = program.u8();
    if (opcode !== Opcode.Extended) {
      runRareOpcode(registers, header, program, opcode);
      continue;
    }
    const length = program.uleb();
    const next = program.at + length;
    if (next > bytes.length) break;
    const extended = length > 0 ? program.u8() : 0;
    if (extended === Extended.SetDiscriminator) registers[Register.Discriminator] = program.uleb();
    const key = extended === Extended.SetAddress ? program.key(length - 1, header.unit.code) : -1;
    program.at = next;
    if (extended !== Extended.SetAddress && extended !== Extended.EndSequence) continue;
    const base = registers[Register.Base];
    if (base >= 0 && key >= base && key - base >= registers[Register.LastOffset]) {
      registers[Register.Offset] = key - base;
      continue;
    }
    endSequence(scratch, first, registers[Register.Row] + Row.Fields, base, registers[Register.Offset]);
    if (extended === Extended.EndSequence) return;
    first = startRows(scratch, key);
  }
  header.section.fail(header.programOffset + program.at, "a sequence of lines has no end");
}

/** Begins a sequence at the key `base`, and returns where its first row will be. */
function startRows({ rows, registers }: LineScratch, base: number): number {
  registers[Register.Row] = rows.length - Row.Fields;
  registers[Register.Base] = base;
  registers[Register.Offset] = 0;
  registers[Register.LastOffset] = -1;
  return rows.length;
}

/**
 * Stops at `end`, or before an opcode that it leaves to the caller. A call in this loop would halve its
 * speed.
 */
function runUsualOpcodes(
  bytes: Uint8Array,
  end: number,
  { opcodeBase, instructionSize }: LineHeader,
  state: Int32Array,
  steps: Int32Array,
  data: Int32Array,
): void {
  const base = state[Register.Base];
  let at = state[Register.At];
  let row = state[Register.Row];
  let offset = state[Register.Offset];
  let line = state[Register.Line];
  while (at < end) {
    const opcode = bytes[at];
    if (opcode >= opcodeBase || opcode === Opcode.Copy) {
      at = at + 1 | 0;
      offset = offset + steps[opcode] | 0;
      line = line + steps[256 + opcode] | 0;
      const lastOffset = state[Register.LastOffset];
      if ((base | offset) >= 0 && offset >= lastOffset) {
        row = row + (Row.Fields & (lastOffset - offset | 0) >> 31) | 0;
        data[row + Row.Key] = base + offset | 0;
        data[row + Row.File] = state[Register.File];
        data[row + Row.Line] = line;
        data[row + Row.Column] = state[Register.Column];
        data[row + Row.Discriminator] = state[Register.Discriminator];
        state[Register.LastOffset] = offset;
      }
      state[Register.Discriminator] = 0;
    } else if (opcode === Opcode.NegateStatement) at = at + 1 | 0;
    else if (opcode === Opcode.ConstAddPc) {
      offset = offset + steps[255] | 0;
      at = at + 1 | 0;
    } else {
      if (at + 3 >= end) break;
      let operand = bytes[at + 1];
      let length = 2;
      if (operand >= 0x80) {
        operand = operand & 0x7f | bytes[at + 2] << 7;
        length = 3;
        if (operand >= 0x4000) break;
      }
      if (opcode === Opcode.SetColumn) state[Register.Column] = operand;
      else if (opcode === Opcode.AdvanceLine) {
        line = line + (operand << 39 - 7 * length >> 39 - 7 * length) | 0;
      } else if (opcode === Opcode.SetFile) state[Register.File] = operand;
      else if (opcode === Opcode.Extended && operand === 2 && bytes[at + 2] === Extended.SetDiscriminator) {
        state[Register.Discriminator] = bytes[at + 3];
        length = 4;
      } else if (opcode === Opcode.AdvancePc) offset = offset + operand * instructionSize | 0;
      else break;
      at = at + length | 0;
    }
  }
  state[Register.At] = at;
  state[Register.Row] = row;
  state[Register.Offset] = offset;
  state[Register.Line] = line;
}

function runRareOpcode(registers: Int32Array, header: LineHeader, program: Scanner, opcode: number): void {
  if (opcode === Opcode.AdvancePc) {
    registers[Register.Offset] += Math.imul(program.uleb(), header.instructionSize);
  } else if (opcode === Opcode.FixedAdvancePc) registers[Register.Offset] += program.u16();
  else if (opcode === Opcode.AdvanceLine) registers[Register.Line] += program.sleb();
  else if (opcode === Opcode.SetFile) registers[Register.File] = program.uleb();
  else if (opcode === Opcode.SetColumn) registers[Register.Column] = program.uleb();
  else for (let count = header.operandCount(opcode); count > 0; count--) program.uleb();
}

function endSequence(
  { rows, sequences, spans }: LineScratch,
  first: number,
  end: number,
  base: number,
  offset: number,
): void {
  if (first === end) return;
  const data = rows.reserve(rows.length = end + Row.Fields);
  data[end + Row.Key] = Math.min(base + offset, 0x7fffffff);
  if (data[end] <= data[first]) return;
  spans.add(data[first], data[end], sequences.length);
  sequences.pushPair(first, end);
}
