import { halvesOf } from "../../bytes/address.ts";
import { Cursor } from "../../bytes/cursor.ts";
import { tolerate } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { countAtMost } from "../../bytes/tables/search.ts";
import { orderOfKeys } from "../../bytes/tables/sort.ts";
import {
  EntryReader,
  type FrameSection,
  type FunctionEntry,
  type PlacedBytes,
  readPointer,
} from "./entries.ts";
import { rowOf, type UnwindRow } from "./rows.ts";

/** The functions' entries in the order of their addresses. */
interface EntryIndex {
  readonly count: number;
  start(position: number): bigint;
  offset(position: number): number;
}

/** One .eh_frame or .debug_frame section. Damage adds to `warnings` and gives no answer. */
export class CallFrames {
  readonly #reader: EntryReader;
  readonly #header: PlacedBytes | undefined;
  #index?: EntryIndex;

  /** `header` is .eh_frame_hdr, whose sorted table saves a pass over the section. */
  constructor(section: FrameSection, readonly warnings: string[], header?: PlacedBytes) {
    this.#reader = new EntryReader(section);
    this.#header = header;
  }

  /** The bounds of the function that covers a link address. */
  functionAt(address: bigint): { readonly start: bigint; readonly end: bigint } | undefined {
    const entry = tolerate(this.warnings, () => this.#entryAt(address));
    return entry && { start: entry.start, end: entry.end };
  }

  rowAt(address: bigint): UnwindRow | undefined {
    return tolerate(this.warnings, () => {
      const entry = this.#entryAt(address);
      return entry && rowOf(this.#reader, entry, address);
    });
  }

  #entryAt(address: bigint): FunctionEntry | undefined {
    const index = this.#index ??= tolerate(this.warnings, () => this.#headerIndex()) ?? this.#scan();
    const position = countAtMost(index.count, index.start, address) - 1;
    // An empty function may share its address with the next one.
    for (let tried = position; tried >= Math.max(0, position - 1); tried--) {
      const entry = this.#reader.functionAt(index.offset(tried));
      if (entry.start <= address && address < entry.end) return entry;
      if (entry.start !== entry.end) break;
    }
  }

  #headerIndex(): EntryIndex | undefined {
    if (!this.#header) return undefined;
    const { section } = this.#reader;
    const { cursor, countEncoding, tableEncoding } = openHeader(this.#header, section);
    // Linkers write pairs of 32-bit offsets from the header, or no table at all.
    if (tableEncoding !== 0x3b || countEncoding === 0xff) return undefined;
    const { address } = this.#header;
    const count = Number(readPointer(cursor, countEncoding, address, section.addressBytes));
    const table = cursor.skip(count * 8, "search table");
    const field = (offset: number) => cursor.view.getInt32(table + offset, cursor.littleEndian);
    const distance = Number(address - section.address);
    return count === 0 ? undefined : {
      count,
      start: (position) => address + BigInt(field(position * 8)),
      offset: (position) => distance + field(position * 8 + 4),
    };
  }

  #scan(): EntryIndex {
    const starts: bigint[] = [];
    const offsets: number[] = [];
    tolerate(this.warnings, () => {
      let seen = 0;
      for (const offset of this.#reader.functionOffsets()) {
        if (++seen % 4096 === 0) checkInterrupt();
        checkLimit("records", seen, "the number of call frame entries", { path: this.#reader.section.path });
        const entry = tolerate(this.warnings, () => this.#reader.functionAt(offset));
        // A linker leaves the entry of a function that it dropped at address 0.
        if (!entry || entry.start === 0n || entry.start === entry.end) continue;
        starts.push(entry.start);
        offsets.push(offset);
      }
    });
    const keys = BigUint64Array.from(starts);
    const order = orderOfKeys(halvesOf(keys));
    return {
      count: order.length,
      start: (position) => keys[order[position]],
      offset: (position) => offsets[order[position]],
    };
  }
}

/** Reads .eh_frame_hdr as far as the address of .eh_frame, which a file without sections needs. */
export function openHeader(
  header: PlacedBytes,
  { byteOrder, addressBytes, path }: Pick<FrameSection, "byteOrder" | "addressBytes" | "path">,
): { cursor: Cursor; framesAddress: bigint; countEncoding: number; tableEncoding: number } {
  const cursor = new Cursor(header.data, byteOrder, { path, section: ".eh_frame_hdr" });
  const [version, addressEncoding, countEncoding, tableEncoding] = cursor.bytes(4, "header");
  if (version !== 1) cursor.fail(`unknown version ${version}`, "unsupported");
  const framesAddress = readPointer(cursor, addressEncoding, header.address, addressBytes);
  return { cursor, framesAddress, countEncoding, tableEncoding };
}
