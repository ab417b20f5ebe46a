import type { Cursor } from "../bytes/cursor.ts";
import type { ErrorPlace } from "../bytes/error.ts";
import { checkLimit } from "../bytes/limits.ts";
import type { Btf } from "./btf.ts";
import { storeOf, tableOf } from "./store.ts";
import { readPreamble } from "./table/header.ts";
import type { BtfType } from "./type.ts";

/** The instruction that a record of .BTF.ext is about. */
export interface BtfExtRecord {
  /** The name of its ELF section. */
  readonly section: string;
  /** Bytes from the start of that section. */
  readonly offset: number;
}

/** Where a function starts (struct bpf_func_info). */
export interface BtfFunctionRecord extends BtfExtRecord {
  /** The BTF type of kind `func` that describes the function. */
  readonly type: BtfType;
}

/** The source line of an instruction and of those after it (struct bpf_line_info). */
export interface BtfLineRecord extends BtfExtRecord {
  readonly file: string;
  /** 0 for code that the compiler generated, which has no source line. */
  readonly line: number;
  readonly column: number;
  /** The text of the line; empty if the compiler did not have it. */
  readonly text: string;
  /** @internal file_name_off, line_off and line_col, as the kernel takes them. */
  readonly words: readonly [number, number, number];
}

/** enum bpf_core_relo_kind, under libbpf's names. */
// deno-fmt-ignore
const CORE_KINDS = [
  "byte_off", "byte_sz", "field_exists", "signed", "lshift_u64", "rshift_u64", "local_type_id",
  "target_type_id", "type_exists", "type_size", "enumval_exists", "enumval_value", "type_matches",
] as const;

/** What a CO-RE relocation asks about a field, a type or an enum value. */
export type CoreKind = typeof CORE_KINDS[number] | "unknown";

/** An instruction to be adapted to the kernel's types (struct bpf_core_relo). */
export interface BtfCoreRecord extends BtfExtRecord {
  readonly kind: CoreKind;
  /** The type at which the access starts. */
  readonly type: BtfType;
  /** Indexes joined by colons, such as `0:12:3`. */
  readonly accessString: string;
}

/** The records of a BPF object's .BTF.ext section, in the file's order. Each list is read on first use. */
export interface BtfExt {
  readonly functions: readonly BtfFunctionRecord[];
  readonly lines: readonly BtfLineRecord[];
  readonly relocations: readonly BtfCoreRecord[];
}

const HEADER_BYTES = 24;
const HEADER_WITH_CORE_BYTES = 32;

export function readExt(bytes: Uint8Array, btf: Btf, place: ErrorPlace): BtfExt {
  const { headerBytes, part } = readPreamble(bytes, place, HEADER_BYTES);
  const table = tableOf(btf);

  function records<T>(
    cursor: Cursor,
    leastBytes: number,
    read: (cursor: Cursor, section: string, offset: number) => T,
  ): T[] {
    const list: T[] = [];
    if (cursor.seek(0).remaining === 0) return list;
    const recordBytes = cursor.u32();
    if (recordBytes < leastBytes || recordBytes % 4 !== 0) cursor.fail(`bad record size ${recordBytes}`);
    while (cursor.remaining > 0) {
      const section = table.string(cursor.u32());
      const count = cursor.u32();
      cursor.need(count * recordBytes, `records of ${section}`);
      checkLimit("records", list.length + count, "the number of records", place);
      for (let index = 0; index < count; index++) {
        list.push(read(cursor, section, cursor.u32()));
        cursor.skip(recordBytes - leastBytes);
      }
    }
    return list;
  }

  const functions = part("function records");
  const lines = part("line records");
  const relocations = headerBytes >= HEADER_WITH_CORE_BYTES ? part("CO-RE records") : undefined;
  const readFunctions = once(() =>
    records(
      functions,
      8,
      (cursor, section, offset) => ({ section, offset, type: storeOf(btf).typeAt(cursor.u32()) }),
    )
  );
  const readLines = once(() =>
    records(lines, 16, (cursor, section, offset) => {
      const words = [cursor.u32(), cursor.u32(), cursor.u32()] as const;
      const [file, text] = [table.string(words[0]), table.string(words[1])];
      return { section, offset, file, line: words[2] >>> 10, column: words[2] & 0x3ff, text, words };
    })
  );
  const readRelocations = once(() =>
    !relocations ? [] : records(relocations, 16, (cursor, section, offset): BtfCoreRecord => ({
      section,
      offset,
      type: storeOf(btf).typeAt(cursor.u32()),
      accessString: table.string(cursor.u32()),
      kind: CORE_KINDS[cursor.u32()] ?? "unknown",
    }))
  );
  return {
    get functions() {
      return readFunctions();
    },
    get lines() {
      return readLines();
    },
    get relocations() {
      return readRelocations();
    },
  };
}

function once<T>(make: () => T): () => T {
  let made: T | undefined;
  return () => made ??= make();
}
