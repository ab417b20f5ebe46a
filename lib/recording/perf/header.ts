import { type ByteOrder, Cursor } from "../../bytes/cursor.ts";
import { addWarning, ObjscopeError, tolerate } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { decodeText } from "../../bytes/text.ts";
import { readRange, type RecordingInput } from "../stream/input.ts";
import { FEATURE, PerfMetadata } from "./metadata.ts";

const PIPE_HEADER_BYTES = 16;
const FILE_HEADER_BYTES = 104;
const BYTE_ORDERS: Record<string, ByteOrder> = { PERFILE2: "little", "2ELIFREP": "big" };

export interface PerfHeader {
  readonly metadata: PerfMetadata;
  readonly isPipe: boolean;
  readonly dataStart: number;
  /** Infinity where the records go on to the end of the input. */
  readonly dataEnd: number;
}

export function isPerfData(start: Uint8Array): boolean {
  return /^(PERFILE2|2ELIFREP|PERFFILE|ELIFFREP)/.test(decodeText(start.subarray(0, 8)));
}

export function readPerfHeader(input: RecordingInput): PerfHeader {
  const path = input.name;
  const byteOrder = BYTE_ORDERS[decodeText(readRange(input, 0, 8))];
  if (!byteOrder) {
    throw new ObjscopeError("unsupported", "perf.data version 1, from before Linux 3.4, is not supported", {
      path,
    });
  }
  const section = (offset: number, size: number, what: string) => {
    checkLimit("textFileBytes", size, `size of ${what}`, { path });
    const cursor = new Cursor(readRange(input, offset, size), byteOrder, { path, offset });
    cursor.need(size, what);
    return cursor;
  };
  const metadata = new PerfMetadata(byteOrder);
  const { warnings } = metadata.facts;
  const headerBytes = section(8, 8, "header").amount(8);
  if (headerBytes === PIPE_HEADER_BYTES) {
    return { metadata, isPipe: true, dataStart: PIPE_HEADER_BYTES, dataEnd: Infinity };
  }
  const header = section(0, Math.min(headerBytes, FILE_HEADER_BYTES), "header").seek(16);
  const entryBytes = header.amount(8);
  const entries = section(header.amount(8), header.amount(8), "event attributes");
  const [dataStart, dataBytes] = [header.amount(8), header.amount(8)];
  // Each attribute points to its own list of ids. In a damaged file the lists can overlap and add up to far
  // more than the file, so their total is capped.
  for (let idBytes = 0; entries.remaining > 0;) {
    const struct = entries.sub(entryBytes - 16, "event attribute");
    const ids = section(entries.amount(8), entries.amount(8), "event ids");
    checkLimit("records", (idBytes += ids.remaining) / 8, "count of event ids", { path });
    metadata.addAttribute(struct, ids);
  }
  if (dataBytes === 0) {
    addWarning(warnings, `${path}: the recorder did not finish, so build ids and event names are missing`);
    return { metadata, isPipe: false, dataStart, dataEnd: Infinity };
  }
  const dataEnd = dataStart + dataBytes;
  const bits = header.data.length < FILE_HEADER_BYTES ? [] : featureBits(header.seek(72));
  const table = new Cursor(readRange(input, dataEnd, 16 * bits.length), byteOrder, { path, offset: dataEnd });
  if (table.remaining < 16 * bits.length) {
    addWarning(warnings, `${path}: the file is cut off, so build ids and event names are missing`);
  }
  const wanted: number[] = Object.values(FEATURE);
  for (const bit of bits.slice(0, table.remaining >> 4)) {
    const [offset, size] = [table.amount(8), table.amount(8)];
    if (!wanted.includes(bit)) continue;
    tolerate(warnings, () => metadata.readFeature(bit, section(offset, size, `feature section ${bit}`)));
  }
  metadata.isDirectory ||= bits.includes(FEATURE.directory);
  return { metadata, isPipe: false, dataStart, dataEnd };
}

/**
 * The bitmap is an array of the recording machine's longs, and the file does not state their size. That
 * matters in a big-endian file, where we choose the size that shows HOSTNAME, a feature that is always set.
 */
function featureBits(cursor: Cursor): number[] {
  const words = Array.from({ length: 8 }, () => cursor.u32());
  const bitsOf = (swap: number) =>
    Array.from({ length: 256 }, (_, bit) => bit).filter((bit) => words[(bit >> 5) ^ swap] >>> (bit & 31) & 1);
  if (cursor.littleEndian) return bitsOf(0);
  return [bitsOf(1), bitsOf(0)].find((bits) => bits.includes(FEATURE.hostname)) ??
    (words.some(Boolean) ? [FEATURE.buildId] : []);
}
