import { type ByteOrder, Cursor } from "../../bytes/cursor.ts";
import { viewOf } from "../../bytes/source.ts";

export const MAGIC = 0xee;

/** Record types, as numbered since version 9. */
export const TYPE = {
  close: 1,
  drop: 2,
  initialize: 3,
  pcSample: 4,
  allocate: 5,
  attach: 6,
  exec: 9,
  fork: 11,
  processExit: 12,
  mapIn: 14,
  mapOut: 15,
  callChain: 16,
  allocateNamed: 17,
  threadCreate: 18,
  processCreate: 20,
} as const;

/** How a log's records are laid out. A log has no file header, so this is inferred from its first records. */
export interface Layout {
  readonly byteOrder: ByteOrder;
  /** The layout of 2012: 12-byte headers with wall-clock times, no thread ids and no padding. */
  readonly isOld: boolean;
  readonly headerBytes: number;
  readonly pointerBytes: number;
  readonly majorVersion: number;
  /** The frequency of the cycle counter that stamps the records, or 0 if it is unknown. */
  readonly frequency: number;
}

/**
 * Recognizes a hwpmc log, and gives its byte order: the one in which `start` begins with a record header, and
 * another header follows that record.
 */
export function hwpmcByteOrder(start: Uint8Array): ByteOrder | undefined {
  const view = viewOf(start);
  return (["little", "big"] as const).find((order) => {
    const wordAt = (at: number) =>
      at + 4 <= start.length ? view.getUint32(at, order === "little") : undefined;
    const first = wordAt(0) ?? 0;
    const size = first & 0xffff;
    return first >>> 24 === MAGIC && size >= 12 && size % 4 === 0 && (wordAt(size) ?? first) >>> 24 === MAGIC;
  });
}

/** A record's type in the numbering of version 9. The old layout numbers its first three types from 0. */
export function typeOf(word: number, isOld: boolean): number {
  const type = word >>> 16 & 0xff;
  return isOld && type < 3 ? type + 1 : type;
}

/** Works the layout out from the log's first bytes. */
export function readLayout(start: Uint8Array, byteOrder: ByteOrder, path: string): Layout {
  const records: { type: number; body: Cursor }[] = [];
  for (const cursor = new Cursor(start, byteOrder, { path }); cursor.remaining >= 4;) {
    const word = cursor.u32();
    if (word >>> 24 !== MAGIC || (word & 0xffff) < 12 || (word & 0xffff) - 4 > cursor.remaining) break;
    records.push({ type: word >>> 16 & 0xff, body: cursor.seek(cursor.offset - 4).sub(word & 0xffff) });
  }
  // An old log starts with its 20-byte INITIALIZE record, of type 2. In a new log that type is DROPNOTIFY,
  // which has 16 or 32 bytes.
  const isOld = records[0]?.type === 2 && records[0].body.data.length === 20;
  const headerBytes = isOld ? 12 : 16;
  const initialize = records.find(({ type }) => type === (isOld ? 2 : TYPE.initialize))?.body;
  const majorVersion = initialize ? initialize.seek(headerBytes).u32() >>> 24 : 10;
  const frequency = initialize && !isOld ? initialize.seek(24).amount(8) : 0;
  const votes = records.map(({ type, body }) => pointerBytesShown(type, body.data, isOld)).filter(Boolean);
  const pointerBytes = votes.filter((bytes) => bytes === 4).length > votes.length / 2 ? 4 : 8;
  return { byteOrder, isOld, headerBytes, pointerBytes, majorVersion, frequency };
}

/** The pointer size that a record's length or content implies, or 0 if it implies none. */
function pointerBytesShown(type: number, record: Uint8Array, isOld: boolean): number {
  const body = record.subarray(isOld ? 16 : 24);
  if (type === TYPE.mapOut) return body.length / 2;
  if (type === TYPE.callChain) return body.length % 8 === 4 ? 4 : 0;
  if (type !== TYPE.mapIn) return 0;
  // Bytes 4 to 7 are the start of the path if the address has 4 bytes, and so are printable. In an 8-byte
  // address they are not: its upper half has a 0x00 or 0xff byte, and so has the lower half of a page's
  // address.
  return body.subarray(4, 8).every((byte) => byte >= 0x20 && byte < 0x7f) ? 4 : 8;
}
