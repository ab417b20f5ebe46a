// The features BPF_PROG_INFO and BPF_BTF: what the kernel told perf of each BPF program, and the programs' BTF.
import { readParts } from "../../btf/table/header.ts";
import type { Cursor } from "../../bytes/cursor.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { bytesToHex, NameReader } from "../../bytes/text.ts";
import type { SourceRow } from "../../symbol/listed_lines.ts";
import type { KernelSymbolEvent } from "./events.ts";

/** Offsets in struct bpf_prog_info. */
export const INFO = { id: 4, tag: 8, name: 64, btfId: 128, bytes: 232 } as const;

/**
 * Each array that bpf_prog_info points to: its bit in perf's mask, and the offsets of its pointer and its count.
 * An element has `bytes`, or the size at the offset `sizeAt`. In a recording, a pointer is an offset in the data.
 */
export const ARRAYS = {
  code: { bit: 0, pointer: 24, count: 16, bytes: 1 },
  instructions: { bit: 1, pointer: 32, count: 20, bytes: 1 },
  maps: { bit: 2, pointer: 56, count: 52, bytes: 4 },
  addresses: { bit: 3, pointer: 112, count: 104, bytes: 8 },
  lengths: { bit: 4, pointer: 120, count: 108, bytes: 4 },
  functions: { bit: 5, pointer: 136, count: 144, sizeAt: 132 },
  lines: { bit: 6, pointer: 152, count: 148, sizeAt: 172 },
  lineAddresses: { bit: 7, pointer: 160, count: 168, sizeAt: 176 },
  tags: { bit: 8, pointer: 184, count: 180, bytes: 8 },
} as const;

type ArrayName = keyof typeof ARRAYS;

/** The length of `bpf_prog_` and a tag, with which the name of each BPF function starts. */
const TAGGED_LENGTH = 25;
const COLUMN_BITS = 10;

/** One program in perf's form: a bpf_prog_info, and the arrays that `mask` lists. */
export class RawProgramInfo {
  constructor(readonly info: Cursor, readonly mask: bigint, readonly data: Cursor) {}

  get btfId(): number {
    return this.info.data.length > INFO.btfId ? this.info.seek(INFO.btfId).u32() : 0;
  }

  count(name: ArrayName): number {
    const { bit, count } = ARRAYS[name];
    return this.mask >> BigInt(bit) & 1n && count < this.info.data.length ? this.info.seek(count).u32() : 0;
  }

  /** A cursor at one element of an array. It is valid until the next call. */
  element(name: ArrayName, index: number): Cursor {
    const array = ARRAYS[name];
    const size = "bytes" in array ? array.bytes : this.info.seek(array.sizeAt).u32();
    if (size === 0) this.info.fail("a BPF program has records of no size");
    return this.data.seek(this.info.seek(array.pointer).amount(8) + index * size);
  }

  /** Its functions. `nameOf` may give one's name from BTF; without that they are named as the kernel does. */
  *symbols(nameOf?: (index: number) => string | undefined): Generator<KernelSymbolEvent> {
    for (let index = 0; index < Math.min(this.count("addresses"), this.count("lengths")); index++) {
      const tag = index < this.count("tags") ? this.element("tags", index) : this.info.seek(INFO.tag);
      const prefix = `bpf_prog_${bytesToHex(tag.bytes(8))}`;
      const name = nameOf?.(index) ?? (index === 0 ? this.info.seek(INFO.name).paddedString(16) : "F");
      yield {
        kind: "kernel-symbol",
        name: name ? `${prefix}_${name}` : prefix,
        start: this.element("addresses", index).u64(),
        size: this.element("lengths", index).u32(),
        isBpf: true,
        isRemoved: false,
      };
    }
  }
}

/** The BPF programs that a recording describes. */
export class BpfPrograms {
  /**
   * The programs' functions, whose names may be cut short. A recording's ksymbol records have the full names,
   * and replace these.
   */
  readonly symbols: KernelSymbolEvent[] = [];
  /** `codeOffset` is the function's place in its program's code, in which the functions follow each other. */
  readonly #functions = new Map<string, { program: RawProgramInfo; codeOffset: number }>();
  readonly #btf = new Map<number, Cursor>();

  readPrograms(cursor: Cursor): void {
    for (let programs = cursor.u32(); programs > 0; programs--) {
      const [infoBytes, dataBytes, mask] = [cursor.u32(), cursor.u32(), cursor.u64()];
      const program = new RawProgramInfo(
        cursor.sub(infoBytes, "BPF program"),
        mask,
        cursor.sub(dataBytes, "BPF program"),
      );
      let codeOffset = 0;
      for (const symbol of program.symbols()) {
        checkLimit("records", this.symbols.push(symbol), "the number of BPF functions", cursor.place);
        this.#functions.set(keyOf(symbol), { program, codeOffset });
        // Newer kernels name a program's first function by the tag of the whole program.
        const name = `bpf_prog_${bytesToHex(program.info.seek(INFO.tag).bytes(8))}`;
        if (codeOffset === 0) this.#functions.set(keyOf({ ...symbol, name }), { program, codeOffset });
        codeOffset += symbol.size;
      }
    }
  }

  readBtf(cursor: Cursor): void {
    for (let count = cursor.u32(); count > 0; count--) {
      this.#btf.set(cursor.u32(), cursor.sub(cursor.u32(), "BTF"));
    }
  }

  /** The machine code that a function was compiled to, if the recording has it. */
  codeOf(symbol: KernelSymbolEvent): Uint8Array | undefined {
    const { program, codeOffset = 0 } = this.#functions.get(keyOf(symbol)) ?? {};
    return program && codeOffset + symbol.size <= program.count("code")
      ? program.element("code", codeOffset).bytes(symbol.size, "BPF code")
      : undefined;
  }

  /** A function's source lines in address order. It has none unless its program was loaded with BTF. */
  linesOf(symbol: KernelSymbolEvent): SourceRow[] {
    const program = this.#functions.get(keyOf(symbol))?.program;
    const btf = program && this.#btf.get(program.btfId);
    if (!btf) return [];
    const strings = new NameReader(readParts(btf.data, btf.place).strings, btf.place);
    const end = symbol.start + BigInt(symbol.size);
    const rows: Omit<SourceRow, "end">[] = [];
    for (let index = 0; index < Math.min(program.count("lines"), program.count("lineAddresses")); index++) {
      const address = program.element("lineAddresses", index).u64();
      if (address < (rows.at(-1)?.address ?? symbol.start) || address >= end) continue;
      // struct bpf_line_info starts with the number of the BPF instruction.
      const record = program.element("lines", index);
      const [, file, text, place] = [
        record.u32(),
        strings.at(record.u32()),
        strings.at(record.u32()),
        record.u32(),
      ];
      rows.push({ address, file, line: place >>> COLUMN_BITS, column: place & (1 << COLUMN_BITS) - 1, text });
    }
    return rows.map((row, index) => ({ ...row, end: rows[index + 1]?.address ?? end }));
  }
}

/**
 * The key of a function. A later program may get the same address, so the key includes the tag, which is a
 * hash of the program's instructions.
 */
function keyOf({ start, size, name }: KernelSymbolEvent): string {
  return `${start} ${size} ${name.slice(0, TAGGED_LENGTH)}`;
}
