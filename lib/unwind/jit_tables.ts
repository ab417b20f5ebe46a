import { registerSetOf } from "../arch/registers.ts";
import { tolerate, unlessUnreachable } from "../bytes/error.ts";
import { EntryReader } from "../dwarf/cfi/entries.ts";
import { rowOf, type UnwindRow } from "../dwarf/cfi/rows.ts";
import type { JitCode, JitDump } from "../recording/jitdump.ts";
import type { Code } from "./unwind.ts";

/** What has been read for one function. */
interface Known {
  readonly rows: Map<number, UnwindRow | undefined>;
  bytes?: Uint8Array;
}

/** The unwind tables and the machine code in a jitdump. */
export class JitTables {
  readonly #known = new Map<JitCode, Known>();

  constructor(readonly dump: JitDump) {}

  /**
   * Extends `mapped`, the code of the mapped files, with the JIT's functions. `find` gives the function at an
   * address.
   */
  over(mapped: Code, find: (address: number) => JitCode | undefined): Code {
    const inJit = <T>(address: number, read: (code: JitCode, offset: number) => T) => {
      const code = Number.isSafeInteger(address) ? find(address) : undefined;
      return code && read(code, address - Number(code.start));
    };
    return {
      rowAt: (address) => mapped.rowAt(address) ?? inJit(address, (code, at) => this.rowAt(code, at)),
      functionStart: (address) => inJit(address, (_, at) => address - at) ?? mapped.functionStart(address),
      read: (address, length) =>
        mapped.read(address, length) ?? inJit(address, (code, at) => this.#read(code, at, length)),
      isExecutable: (address) => mapped.isExecutable(address),
      isFileMissing: (address) => mapped.isFileMissing(address),
      biasAt: (address) => mapped.biasAt(address),
    };
  }

  rowAt(code: JitCode, offset: number): UnwindRow | undefined {
    if (!code.unwindRecord) return undefined;
    return this.#knownOf(code).rows.getOrInsertComputed(offset, () => {
      return tolerate(this.dump.warnings, () => this.#decodeRow(code, offset));
    });
  }

  #knownOf(code: JitCode): Known {
    return this.#known.getOrInsertComputed(code, () => ({ rows: new Map() }));
  }

  #read(code: JitCode, offset: number, length: number): Uint8Array | undefined {
    const bytes = this.#knownOf(code).bytes ??= unlessUnreachable(() => this.dump.bytesOf(code));
    return offset + length <= code.size ? bytes?.subarray(offset, offset + length) : undefined;
  }

  #decodeRow(code: JitCode, offset: number): UnwindRow | undefined {
    const { byteOrder, machine, source } = this.dump;
    const data = this.dump.unwindTableOf(code);
    if (!data?.length) return undefined;
    // perf puts the table after the code, aligned to 8 bytes, and the table's addresses are relative to that.
    const address = code.start + BigInt(Math.ceil(code.size / 8) * 8);
    const addressBytes = registerSetOf(machine)?.wordBytes ?? 8;
    const reader = new EntryReader({
      name: ".eh_frame",
      data,
      address,
      byteOrder,
      addressBytes,
      path: source.name,
    });
    const entries = Array.from(reader.functionOffsets(), (at) => reader.functionAt(at));
    // A table's only entry is taken to describe the function, whatever start it states, because Python 3.13
    // writes the same relative start for every function.
    const sought = (entries.length === 1 ? entries[0].start : code.start) + BigInt(offset);
    const entry = entries.find(({ start, end }) => start <= sought && sought < end);
    return entry && rowOf(reader, entry, sought);
  }
}
