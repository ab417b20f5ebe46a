import { machineName } from "../arch/machines.ts";
import { Cursor } from "../bytes/cursor.ts";
import { ObjscopeError, tolerate } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { checkLimit } from "../bytes/limits.ts";
import { type ByteSource, viewOf } from "../bytes/source.ts";

const MAGIC = 0x4a695444;
const HEADER_BYTES = 40;
const RECORD = { load: 0, move: 1, lines: 2, unwinding: 4 };
const WINDOW_BYTES = 1 << 20;
const STDIO_BUFFER_BYTES = 4096;

/** A runtime maps its jitdump as code, which is how a profiler learns of the file. */
export function isJitDumpPath(path: string): boolean {
  return /\/jit-\d+\.dump$/.test(path);
}

/** A function that a runtime compiled, from the time when it was put at `start`. */
export interface JitCode {
  readonly time: bigint;
  readonly start: bigint;
  readonly size: number;
  readonly name: string;
  /** Where its machine code is in the dump. */
  readonly codeOffset: number;
  /** Where its line table and its unwind table are in the dump. */
  readonly lineRecord: RecordPlace | null;
  readonly unwindRecord: RecordPlace | null;
}

interface RecordPlace {
  readonly offset: number;
  readonly size: number;
}

/** A jit-PID.dump file. Most of such a file is machine code, which is read only on request. */
export class JitDump {
  readonly code: JitCode[] = [];
  /** Whether times are the CPU's counter, rather than nanoseconds of CLOCK_MONOTONIC. */
  readonly countsCycles: boolean;
  /** The CPU that the code is for, such as `EM_X86_64`. */
  readonly machine: string;
  readonly byteOrder: "little" | "big";
  #window: Uint8Array = new Uint8Array(0);
  #windowStart = 0;

  constructor(readonly source: ByteSource, readonly warnings: string[]) {
    const view = viewOf(source.read(0, HEADER_BYTES, "the jitdump header"));
    if (view.getUint32(0, true) !== MAGIC && view.getUint32(0) !== MAGIC) {
      throw new ObjscopeError("malformed", "not a jitdump file", { path: source.name });
    }
    this.byteOrder = view.getUint32(0) === MAGIC ? "big" : "little";
    const header = this.#cursor(0, HEADER_BYTES);
    this.machine = machineName(header.seek(12).u32());
    this.countsCycles = Boolean(header.seek(32).u64() & 1n);
    tolerate(warnings, () => this.#readRecords(Math.max(HEADER_BYTES, header.seek(8).u32())));
  }

  /** The source line of the instruction `offset` bytes into `code`. */
  lineAt(code: JitCode, offset: number): { file: string; line: number } | undefined {
    const { lineRecord } = code;
    if (!lineRecord) return undefined;
    return tolerate(this.warnings, () => {
      const cursor = this.#cursor(lineRecord.offset, lineRecord.size).seek(16);
      const address = cursor.u64() + BigInt(offset);
      let found;
      for (let count = cursor.amount(8), file = ""; count > 0; count--) {
        const [start, line] = [cursor.u64(), cursor.i32()];
        cursor.skip(4);
        const isAsBefore = cursor.data[cursor.offset] === 0xff;
        const name = cursor.string();
        // Node 20 may write freed memory as the name, and the entries after it are then out of step.
        if (!isAsBefore && (name === "" || /[\p{Cc}\ufffd]/u.test(name))) return undefined;
        if (!isAsBefore) file = name;
        // The code before the first entry is the function's prologue.
        if (start > address && found) break;
        found = { file, line };
      }
      return found;
    });
  }

  /** The .eh_frame that the runtime wrote for a function. It is followed by an .eh_frame_hdr, which is left out. */
  unwindTableOf({ unwindRecord }: JitCode): Uint8Array | undefined {
    return (unwindRecord ?? undefined) && tolerate(this.warnings, () => {
      const cursor = this.#cursor(unwindRecord!.offset, unwindRecord!.size).seek(16);
      const [size, headerSize] = [cursor.amount(8), cursor.amount(8)];
      return cursor.seek(40).bytes(size - headerSize, "unwind table").slice();
    });
  }

  /** The machine code of a function, as it was when it was compiled. */
  bytesOf({ codeOffset, size }: JitCode): Uint8Array {
    return this.source.read(codeOffset, size, "JIT code");
  }

  #readRecords(start: number): void {
    const byIndex = new Map<bigint, JitCode>();
    const lineRecords = new Map<bigint, RecordPlace>();
    let unwindRecord: RecordPlace | null = null;
    let repeatedBytes = 0;
    for (let offset = start, size; offset < this.source.size; offset += size) {
      const header = this.#cursor(offset, 16);
      const type = header.u32();
      size = header.u32();
      const time = header.u64();
      const isPlausible = type <= RECORD.unwinding && size >= 16 && size <= this.source.size - offset;
      const buffered = (offset - repeatedBytes) % STDIO_BUFFER_BYTES;
      if (!isPlausible && this.#repeatsAt(offset, buffered)) {
        repeatedBytes += size = buffered;
        continue;
      }
      if (size < 16) header.fail("a record is shorter than its header");
      const body = this.#cursor(offset, size).seek(16);
      if (type === RECORD.lines) {
        lineRecords.set(body.u64(), { offset, size });
      } else if (type === RECORD.unwinding) {
        // An unwind record has no address. It belongs to the next function that is loaded.
        unwindRecord = { offset, size };
      } else if (type === RECORD.load) {
        body.skip(16);
        const [start, codeBytes, index, name] = [body.u64(), body.amount(8), body.u64(), body.string()];
        body.need(codeBytes, "code");
        const [codeOffset, lineRecord] = [offset + body.offset, lineRecords.get(start) ?? null];
        this.code.push({ time, start, size: codeBytes, name, codeOffset, lineRecord, unwindRecord });
        unwindRecord = null;
        lineRecords.delete(start);
        byIndex.set(index, this.code.at(-1)!);
      } else if (type === RECORD.move) {
        body.skip(24);
        const start = body.u64();
        body.skip(8);
        const moved = byIndex.get(body.u64());
        if (moved) this.code.push({ ...moved, time, start });
      }
      checkLimit("records", this.code.length + lineRecords.size, "count of JIT functions", {
        path: this.source.name,
      });
    }
  }

  /**
   * Whether the `length` bytes before `offset` come again there. A forked child of Python 3.13 flushes its copy
   * of what the parent had buffered into the parent's file, and the parent later writes the same bytes.
   */
  #repeatsAt(offset: number, length: number): boolean {
    if (length === 0 || offset + length > this.source.size) return false;
    const both = this.source.read(offset - length, 2 * length, "a jitdump record");
    return both.subarray(length).every((byte, index) => byte === both[index]);
  }

  #cursor(offset: number, length: number): Cursor {
    if (offset < this.#windowStart || offset + length > this.#windowStart + this.#window.length) {
      checkInterrupt();
      const ahead = offset < this.#windowStart ? 0 : Math.min(WINDOW_BYTES, this.source.size - offset);
      this.#window = this.source.read(offset, Math.max(length, ahead), "a jitdump record");
      this.#windowStart = offset;
    }
    const at = offset - this.#windowStart;
    return new Cursor(this.#window.subarray(at, at + length), this.byteOrder, {
      path: this.source.name,
      offset,
    });
  }
}
