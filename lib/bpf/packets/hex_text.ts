// Bytes written as text: bare hex digits, or the rows of xxd, tcpdump -xx, hexdump -C, od -Ax -tx1 and Wireshark.
import { type ErrorPlace, ObjscopeError } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { concatBytes } from "../../bytes/source.ts";
import { decodeText } from "../../bytes/text.ts";
import { tcpdumpPacketsAsEthernet } from "./links.ts";

const LONGEST_LINE = 1024;
/** An offset with a colon, after any log prefix, and then groups of digits. Two spaces start the text column. */
const ROW_WITH_COLON =
  /(?:^|\s)(0x[\da-f]{4,8}|[\da-f]{4,8}):\s+((?:[\da-f]{2})+(?: (?:[\da-f]{2})+)*)(?:\s\s|\s?$)/i;
/** An offset without a colon, and then up to 16 single bytes, with a wider gap in the middle. */
const ROW_OF_BYTES =
  /^\s*([\da-f]{4,8})\s+([\da-f]{2}(?: [\da-f]{2}){7} {1,2}[\da-f]{2}(?: [\da-f]{2}){0,7}|[\da-f]{2}(?: [\da-f]{2}){0,7})(?:\s\s|\s?$)/i;
// deno-lint-ignore no-control-regex
const NOT_TEXT = /[\x00-\x08\x0e-\x1f\x7f\ufffd]/;

/** The bytes as text, or undefined if they are binary. */
export function textIn(bytes: Uint8Array): string | undefined {
  const text = bytes.includes(0) ? "\0" : decodeText(bytes);
  return NOT_TEXT.test(text) ? undefined : text.replace(/^\ufeff/, "");
}

/** Each dump in the text, or undefined if it has none. */
export function readHexText(text: string, place: ErrorPlace): Uint8Array[] | undefined {
  const fail = (cause: string) => new ObjscopeError("malformed", cause, place);
  if (/^[ \t]*0{7} [\da-f]{4}\b|^[ \t]*0{6} [\da-f]{4}( |$)/im.test(text)) {
    throw fail("this dump is of 16-bit words, whose bytes are swapped: use xxd or hexdump -C");
  }
  const dumps = readRows(text, place);
  if (dumps.length > 0) return dumps;
  const digits = text.replace(/\b0x(?=[\da-f]{2}\b)|\\x|[\s,:]+/gi, "");
  if (digits === "" || /[^\da-f]/i.test(digits)) return undefined;
  if (digits.length % 2 === 1) throw fail("it has an odd number of hex digits");
  return [Uint8Array.fromHex(digits)];
}

function readRows(text: string, place: ErrorPlace): Uint8Array[] {
  const dumps: { rows: Uint8Array[]; length: number; isTcpdump: boolean }[] = [];
  let isRepeating = false;
  let total = 0;
  text.split(/\r\n?|\n/).forEach((whole, index) => {
    const line = whole.slice(0, LONGEST_LINE);
    const fail = (cause: string) => new ObjscopeError("malformed", `line ${index + 1}: ${cause}`, place);
    // A star stands for rows like the one before it, up to the next offset.
    if (line.trim() === "*") return void (isRepeating = dumps.length > 0);
    const [, position, groups = ""] = ROW_WITH_COLON.exec(line) ?? ROW_OF_BYTES.exec(line) ??
      (isRepeating ? /^\s*([\da-f]{4,8})\s*$/i.exec(line) : null) ?? [];
    if (position === undefined) return;
    if (/^[\da-f]{8} /i.test(groups)) throw fail("groups of 4 bytes may be in either order: use plain xxd");
    const offset = parseInt(position, 16);
    if (offset === 0) {
      const count = dumps.push({ rows: [], length: 0, isTcpdump: position.startsWith("0x") });
      checkLimit("bpfTestPackets", count, "the number of packets", place);
    }
    const dump = dumps.at(-1);
    if (!dump) {
      if (ROW_WITH_COLON.test(line)) throw fail("the dump does not start at offset 0");
      return;
    }
    const add = (row: Uint8Array) => {
      dump.rows.push(row);
      checkLimit("bpfTestInputBytes", dump.length += row.length, "the size of a packet", place);
      checkLimit("bpfCaptureBytes", total += row.length, "the size of the packets", place);
    };
    while (isRepeating && dump.length < offset && dump.rows.at(-1)?.length) add(dump.rows.at(-1)!);
    isRepeating = false;
    if (offset !== dump.length) {
      throw fail(`its offset is ${offset}, but ${dump.length} bytes came before it`);
    }
    add(Uint8Array.fromHex(groups.replaceAll(" ", "")));
  });
  const packets = dumps.map(({ rows }) => concatBytes(rows));
  return dumps.some(({ isTcpdump }) => isTcpdump) ? tcpdumpPacketsAsEthernet(packets, place) : packets;
}
