import { LIMITS } from "../../bytes/limits.ts";
import { fileError, onFile } from "../../host/file.ts";
import { flush, tell } from "./output.ts";

const NAME = "standard input";
const NEWLINE = 10;
const CHUNK_BYTES = 4 << 20;
const PIPE_BYTES = 1 << 16;
/** A read this long comes from a writer that is pouring in lines, not from one that waits for each answer. */
const POURING_BYTES = 2048;
const PATIENCE_MS = 10;

/** Standard input, with a way to give up waiting and yet lose nothing. */
class Input {
  readonly #spare = new Uint8Array(PIPE_BYTES);
  #pending?: Promise<number | null>;

  /** `target` has room for `PIPE_BYTES`. Returns 0 at the end. */
  async read(target: Uint8Array): Promise<number> {
    if (!this.#pending) return onFile(NAME, () => Deno.stdin.readSync(target)) ?? 0;
    const count = await this.#pending ?? 0;
    this.#pending = undefined;
    target.set(this.#spare.subarray(0, count));
    return count;
  }

  /** Whether `read` would answer soon. */
  async isReady(): Promise<boolean> {
    this.#pending ??= Deno.stdin.read(this.#spare).catch((error) => Promise.reject(fileError(error, NAME)));
    let timer;
    const timeout = new Promise<boolean>((resolve) => timer = setTimeout(resolve, PATIENCE_MS, false));
    return await Promise.race([this.#pending.then(() => true), timeout]).finally(() => clearTimeout(timer!));
  }
}

/**
 * Like `inputChunks`, but while a pipe keeps bringing more, it is gathered into one chunk: a batch of
 * addresses costs a pass over the debug information, however few it has.
 */
export async function* gatheredChunks(): AsyncGenerator<Uint8Array> {
  const input = new Input();
  const buffer = new Uint8Array(CHUNK_BYTES + PIPE_BYTES + 1);
  let length = 0;
  let isCut = false;
  for (let count = -1; count !== 0;) {
    flush();
    const fresh = length;
    do length += count = await input.read(buffer.subarray(length, -1)); while (
      count > 0 && count <= PIPE_BYTES && length - fresh >= POURING_BYTES && length < CHUNK_BYTES &&
      await input.isReady()
    );
    if (count === 0 && length > 0 && buffer[length - 1] !== NEWLINE) buffer[length++] = NEWLINE;
    const end = fresh + buffer.subarray(fresh, length).lastIndexOf(NEWLINE) + 1;
    if (end > fresh) {
      yield buffer.subarray(0, end);
      buffer.copyWithin(0, end, length);
      length -= end;
      isCut = false;
    }
    if (length <= LIMITS.lineBytes) continue;
    if (!isCut) {
      tell(`warning: ${NAME}: a line exceeds the lineBytes limit of ${LIMITS.lineBytes}, and is cut`);
    }
    isCut = true;
    length = LIMITS.lineBytes;
  }
}
