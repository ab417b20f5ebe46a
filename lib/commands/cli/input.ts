import { ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { decodeText, utf16Cause } from "../../bytes/text.ts";
import { fileError, onFile } from "../../host/file.ts";
import { noteInput } from "../../host/output/inputs.ts";
import { flush, tell } from "./output.ts";

const NEWLINE = 10;
const CHUNK_BYTES = 4 << 20;
const PIPE_BYTES = 1 << 16;
/** A read this long comes from a writer that streams its lines, not from one that waits for each answer. */
const STREAMING_BYTES = 2048;
const PATIENCE_MS = 10;

export interface InputOptions {
  /** Standard input if absent. */
  readonly path?: string;
  /**
   * While a pipe keeps bringing more, wait and gather it into one chunk. This pays when each chunk has a fixed
   * cost: a batch of addresses takes a pass over the debug information, however few it has.
   */
  readonly gather?: boolean;
  /** With `gather`: called before the first chunk is given, if that chunk is all of the input. */
  readonly onWhole?: () => void;
}

/** A file or pipe that can be polled without losing data. */
class Input {
  readonly #spare = new Uint8Array(PIPE_BYTES);
  /** The read into `#spare` that `isReady` started. */
  #pending?: Promise<number | null>;

  constructor(readonly file: Pick<Deno.FsFile, "read" | "readSync">, readonly name: string) {}

  /** Returns 0 at the end. After `isReady`, `target` must have room for `PIPE_BYTES`. */
  async read(target: Uint8Array): Promise<number> {
    if (!this.#pending) return onFile(this.name, () => this.file.readSync(target)) ?? 0;
    const count = await this.#pending ?? 0;
    this.#pending = undefined;
    target.set(this.#spare.subarray(0, count));
    return count;
  }

  /** Whether more input, or its end, arrives within `PATIENCE_MS`. */
  async isReady(): Promise<boolean> {
    this.#pending ??= this.file.read(this.#spare).catch((error) =>
      Promise.reject(fileError(error, this.name))
    );
    let timer;
    const timeout = new Promise<boolean>((resolve) => timer = setTimeout(resolve, PATIENCE_MS, false));
    return await Promise.race([this.#pending.then(() => true), timeout]).finally(() => clearTimeout(timer!));
  }
}

/**
 * Whole lines of a file or of standard input, as many as have arrived: one at a time from a client that
 * waits for each answer, thousands from a file. Each chunk ends in a newline and is valid until the next.
 * Output is flushed before each read. A line over the limit is cut, with a warning.
 */
export async function* inputChunks(
  { path, gather = false, onWhole }: InputOptions = {},
): AsyncGenerator<Uint8Array> {
  using file = path === undefined ? undefined : onFile(path, () => Deno.openSync(path));
  if (file) noteInput(file.statSync());
  const input = new Input(file ?? Deno.stdin, path ?? "standard input");
  const buffer = new Uint8Array(CHUNK_BYTES + (gather ? PIPE_BYTES : 0) + 1);
  let length = 0;
  let isCut = false;
  for (let count = -1, isFirst = true; count !== 0; isFirst = false) {
    flush();
    const fresh = length;
    do length += count = await input.read(buffer.subarray(length, -1)); while (
      gather && count > 0 && count <= PIPE_BYTES && (isFirst || length - fresh >= STREAMING_BYTES) &&
      length < CHUNK_BYTES && await input.isReady()
    );
    const cause = isFirst && utf16Cause(buffer);
    if (cause) throw new ObjscopeError("unsupported", cause, { path: input.name });
    if (count === 0 && isFirst) onWhole?.();
    if (count === 0 && length > 0 && buffer[length - 1] !== NEWLINE) buffer[length++] = NEWLINE;
    const end = fresh + buffer.subarray(fresh, length).lastIndexOf(NEWLINE) + 1;
    if (end > fresh) {
      yield buffer.subarray(0, end);
      buffer.copyWithin(0, end, length);
      length -= end;
      isCut = false;
    } else if (length > LIMITS.lineBytes) {
      if (!isCut) {
        tell(`warning: ${input.name}: a line exceeds the lineBytes limit of ${LIMITS.lineBytes}, and is cut`);
      }
      isCut = true;
      length = LIMITS.lineBytes;
    }
  }
}

/** The chunks of standard input as lines of text, without line ends or a byte-order mark. */
export async function* inputLines(): AsyncGenerator<string[]> {
  for await (const chunk of inputChunks()) yield decodeText(chunk).split(/\r?\n/).slice(0, -1);
}
