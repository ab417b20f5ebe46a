import { LIMITS } from "../../bytes/limits.ts";
import { decodeText } from "../../bytes/text.ts";
import { onFile } from "../../host/file.ts";
import { flush, tell } from "./output.ts";

const NEWLINE = 10;
const CHUNK_BYTES = 4 << 20;

/**
 * Whole lines of a file or of standard input, as many as have arrived: one at a time from a client that
 * waits for each answer, thousands from a file. Each chunk ends in a newline and is valid until the next.
 * Output is flushed before each read. A line over the limit is reported, and its start stands for it.
 */
export function* inputChunks(path?: string): Generator<Uint8Array> {
  const name = path ?? "standard input";
  using file = path === undefined ? undefined : onFile(path, () => Deno.openSync(path));
  const input = file ?? Deno.stdin;
  const buffer = new Uint8Array(CHUNK_BYTES + 1);
  let length = 0;
  let skipping = false;
  for (;;) {
    flush();
    const fresh = length;
    const count = onFile(name, () => input.readSync(buffer.subarray(fresh, CHUNK_BYTES)));
    if (!count) break;
    length += count;
    const end = fresh + buffer.subarray(fresh, length).lastIndexOf(NEWLINE) + 1;
    if (end > fresh) {
      yield buffer.subarray(0, end);
      buffer.copyWithin(0, end, length);
      length -= end;
      skipping = false;
    } else if (length > LIMITS.lineBytes) {
      if (!skipping) {
        tell(`warning: ${name}: a line exceeds the lineBytes limit of ${LIMITS.lineBytes}, and is cut`);
      }
      skipping = true;
      length = LIMITS.lineBytes;
    }
  }
  if (length === 0) return;
  buffer[length] = NEWLINE;
  yield buffer.subarray(0, length + 1);
}

/** The same as text, without line ends or a byte-order mark. */
export function* inputLines(path?: string): Generator<string[]> {
  for (const chunk of inputChunks(path)) yield decodeText(chunk).split(/\r?\n/).slice(0, -1);
}
