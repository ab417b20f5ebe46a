import { checkLimit } from "../../bytes/limits.ts";
import { viewOf } from "../../bytes/source.ts";
import { encodeText } from "../../bytes/text.ts";
import {
  aligned,
  checksum,
  HEADER_BYTES,
  MAGIC,
  type Origin,
  PAGE_BYTES,
  type PartName,
  PARTS,
  VERSION,
} from "../format.ts";

/** Tables by name. One that is left out is stored empty. */
export type Parts = Partial<Record<PartName, Uint8Array | Int32Array | Uint32Array>>;

/** The bytes of an index file. */
export function indexBytes(origin: Origin, parts: Parts): Uint8Array {
  const tables = PARTS.map((name) => parts[name] ?? new Uint8Array());
  const manifest = encodeText(JSON.stringify({ ...origin, sizes: tables.map((table) => table.byteLength) }));
  let at = aligned(HEADER_BYTES + manifest.length);
  const bodyBytes = tables.reduce((sum, table) => sum + aligned(table.byteLength), at);
  checkLimit("indexBytes", bodyBytes, "the size of its index", { path: origin.path });
  const bytes = new Uint8Array(bodyBytes + 4 * Math.ceil(bodyBytes / PAGE_BYTES));
  const header = viewOf(bytes);
  bytes.set(encodeText(MAGIC));
  header.setUint32(8, VERSION, true);
  header.setUint32(12, manifest.length, true);
  header.setBigUint64(16, BigInt(bodyBytes), true);
  bytes.set(manifest, HEADER_BYTES);
  for (const table of tables) {
    bytes.set(new Uint8Array(table.buffer, table.byteOffset, table.byteLength), at);
    at += aligned(table.byteLength);
  }
  writeChecksums(bytes, bodyBytes);
  return bytes;
}

/** Fills the table of checksums that follows the body. */
export function writeChecksums(bytes: Uint8Array, bodyBytes: number): void {
  const words = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >>> 2);
  const end = bodyBytes / 4;
  for (let page = 0, at = 0; at < end; page++, at += PAGE_BYTES / 4) {
    words[end + page] = checksum(words, at, Math.min(end, at + PAGE_BYTES / 4), page);
  }
}
