import { registerSetOf } from "../../arch/registers.ts";
import type { Cursor } from "../../bytes/cursor.ts";
import { addWarning, tolerate } from "../../bytes/error.ts";
import type { Elf } from "../../elf/elf.ts";
import { cursorOver, wordBytesOf } from "../../elf/internals.ts";
import { rawNotesOf } from "../../elf/notes.ts";
import type { StoppedThread } from "../threads/state.ts";
import { type CoreSignal, describeSignal, isDebuggerStop } from "./signals.ts";

export interface MappedFile {
  readonly start: bigint;
  readonly end: bigint;
  readonly fileOffset: bigint;
  readonly path: string;
}

/** What the notes of a Linux core say. */
export interface CoreNotes {
  pid: number | null;
  command: string | null;
  signal: CoreSignal | null;
  readonly threads: StoppedThread[];
  readonly files: MappedFile[];
  /** The auxiliary vector, by AT_ number. */
  readonly auxiliary: Map<number, bigint>;
  /** On arm64, the thread pointers by thread id. x86-64 has them among the registers. */
  readonly threadPointers: Map<number, bigint>;
  /** On arm64, the bits of a code address below its signature. */
  addressBits?: number;
}

export const AT_PHDR = 3;
export const AT_ENTRY = 9;
export const AT_EXECFN = 31;
export const AT_SYSINFO_EHDR = 33;

const READERS: Readonly<Record<number, (cursor: Cursor, elf: Elf, notes: CoreNotes) => void>> = {
  1: readThread, // NT_PRSTATUS
  2: readFloatRegisters, // NT_FPREGSET
  3: readProcess, // NT_PRPSINFO
  6: readAuxiliary, // NT_AUXV
  0x401: readThreadPointer, // NT_ARM_TLS
  0x406: readSignatureMask, // NT_ARM_PAC_MASK
  0x46494c45: readFiles, // NT_FILE
  0x53494749: readSignal, // NT_SIGINFO
};

export function readCoreNotes(elf: Elf, warnings: string[]): CoreNotes {
  const notes: CoreNotes = {
    pid: null,
    command: null,
    signal: null,
    threads: [],
    files: [],
    auxiliary: new Map(),
    threadPointers: new Map(),
  };
  let isWrittenByGdb = false;
  for (const { owner, typeId, data } of rawNotesOf(elf)) {
    isWrittenByGdb ||= owner === "GDB";
    if (owner === "CORE" || owner === "LINUX") {
      tolerate(warnings, () => READERS[typeId]?.(cursorOver(elf, data, "notes"), elf, notes));
    } else if (/BSD/.test(owner)) {
      addWarning(warnings, `${elf.path}: only Linux's thread and file notes are read, not those of a BSD`);
    }
  }
  if (notes.signal && isDebuggerStop(notes.signal, isWrittenByGdb)) notes.signal = null;
  return notes;
}

function readThread(cursor: Cursor, elf: Elf, notes: CoreNotes): void {
  const { machine } = elf;
  const wordBytes = wordBytesOf(elf);
  const signal = cursor.seek(12).u16();
  const id = cursor.seek(16 + 2 * wordBytes).i32();
  cursor.skip(12 + 8 * wordBytes); // the parent, group and session, and four times
  // An x32 core has 32-bit fields and 64-bit registers.
  const cpu = registerSetOf(machine);
  const registers = Object.fromEntries(
    cpu?.coreOrder.map((name) => [name, cursor.address(cpu.wordBytes)]) ?? [],
  );
  if (notes.threads.length === 0 && signal !== 0) notes.signal ??= describeSignal(signal);
  notes.threads.push({ id, registers });
}

/** The fields at the start differ by CPU, so it is read from the end. */
function readProcess(cursor: Cursor, _: Elf, notes: CoreNotes): void {
  notes.pid = cursor.seek(cursor.data.length - 112).i32();
  cursor.skip(12);
  const name = cursor.paddedString(16);
  notes.command = cursor.paddedString(80).trimEnd() || name;
}

function readAuxiliary(cursor: Cursor, elf: Elf, notes: CoreNotes): void {
  const wordBytes = wordBytesOf(elf);
  while (cursor.remaining > 0) notes.auxiliary.set(cursor.amount(wordBytes), cursor.address(wordBytes));
}

/** A thread's further notes follow its NT_PRSTATUS. */
function readThreadPointer(cursor: Cursor, elf: Elf, { threads, threadPointers }: CoreNotes): void {
  if (threads.length > 0) threadPointers.set(threads.at(-1)!.id, cursor.address(wordBytesOf(elf)));
}

function readFloatRegisters(cursor: Cursor, _: Elf, { threads }: CoreNotes): void {
  if (threads.length > 0) threads.push({ ...threads.pop()!, floatRegisters: cursor.data });
}

function readSignatureMask(cursor: Cursor, _: Elf, notes: CoreNotes): void {
  const mask = cursor.seek(8).u64();
  const bits = (mask & -mask).toString(2).length - 1;
  if (bits >= 32 && bits <= 52) notes.addressBits = bits;
}

function readFiles(cursor: Cursor, elf: Elf, notes: CoreNotes): void {
  const wordBytes = wordBytesOf(elf);
  const count = cursor.amount(wordBytes);
  const pageBytes = cursor.address(wordBytes);
  const table = cursor.sub(count * 3 * wordBytes, "list of mapped files");
  while (table.remaining > 0) {
    notes.files.push({
      start: table.address(wordBytes),
      end: table.address(wordBytes),
      fileOffset: BigInt.asUintN(64, table.address(wordBytes) * pageBytes),
      path: cursor.string(),
    });
  }
}

/** gdb writes one for each thread; the first is that of the thread that was hit. */
function readSignal(cursor: Cursor, elf: Elf, notes: CoreNotes): void {
  const wordBytes = wordBytesOf(elf);
  const number = cursor.i32();
  if (notes.threads.length > 1 || number === 0) return;
  const code = cursor.seek(8).i32();
  const detail = wordBytes === 8 ? 16 : 12;
  notes.signal = describeSignal(number, {
    code,
    senderPid: cursor.seek(detail).i32(),
    address: cursor.seek(detail).address(wordBytes),
  });
}
