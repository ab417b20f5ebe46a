import { type ByteOrder, Cursor } from "../../bytes/cursor.ts";
import { type ErrorPlace, ObjscopeError } from "../../bytes/error.ts";

/** The parts of a BTF blob. */
export interface BtfParts {
  readonly byteOrder: ByteOrder;
  readonly types: Uint8Array;
  /** Where `types` starts in the blob. */
  readonly typesOffset: number;
  readonly strings: Uint8Array;
  /** struct btf_layout for each kind, which lets a reader pass over kinds that it does not know. */
  readonly layout: Uint8Array;
}

const HEADER_BYTES = 24;
const HEADER_WITH_LAYOUT_BYTES = 32;

/** The byte order that the magic number shows, if the bytes start with it. */
export function btfByteOrder(bytes: Uint8Array): ByteOrder | undefined {
  if (bytes[0] === 0x9f && bytes[1] === 0xeb) return "little";
  if (bytes[0] === 0xeb && bytes[1] === 0x9f) return "big";
}

/** Reads what .BTF and .BTF.ext begin with. `part` reads the next offset and length of the header. */
export function readPreamble(bytes: Uint8Array, place: ErrorPlace, leastBytes: number) {
  const byteOrder = btfByteOrder(bytes);
  if (!byteOrder) throw new ObjscopeError("malformed", "not BTF: the magic number is missing", place);
  const header: Cursor = new Cursor(bytes, byteOrder, place);
  header.need(leastBytes, "BTF header");
  const version = header.seek(2).u8();
  if (version !== 1) header.fail(`unknown BTF version ${version}`, "unsupported");
  const headerBytes = header.seek(4).u32();
  if (headerBytes < leastBytes || headerBytes > bytes.length) {
    header.fail(`bad BTF header size ${headerBytes}`);
  }
  const part = (what: string): Cursor => {
    const offset = headerBytes + header.u32();
    const length = header.u32();
    if (length > 0 && offset + length > bytes.length) {
      const cause = `truncated: the ${what} end at byte ${
        offset + length
      }, but there are only ${bytes.length}`;
      throw new ObjscopeError("malformed", cause, place);
    }
    return new Cursor(bytes.subarray(offset, offset + length), byteOrder, { ...place, offset });
  };
  return { byteOrder, headerBytes, part };
}

export function readParts(bytes: Uint8Array, place: ErrorPlace): BtfParts {
  const { byteOrder, headerBytes, part } = readPreamble(bytes, place, HEADER_BYTES);
  const types = part("BTF types");
  const strings = part("BTF strings");
  const layout = headerBytes >= HEADER_WITH_LAYOUT_BYTES ? part("BTF kind layouts").data : new Uint8Array();
  if (types.remaining % 4 !== 0) types.fail("the size of the BTF types is no multiple of 4");
  if (strings.data.at(-1)) strings.seek(strings.remaining).fail("unterminated BTF string");
  return { byteOrder, types: types.data, typesOffset: types.place.offset!, strings: strings.data, layout };
}

/** The type section as 32-bit words, which is all that it holds. Deno runs on little-endian CPUs only. */
export function wordsOf({ types, byteOrder }: BtfParts): Uint32Array {
  const isUsable = byteOrder === "little" && types.byteOffset % 4 === 0;
  const bytes = isUsable ? types : new Uint8Array(types);
  // Reversing all the bytes swaps each word, and reversing the words puts them back in order.
  if (byteOrder === "big") return new Uint32Array(bytes.reverse().buffer).reverse();
  return new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
}
