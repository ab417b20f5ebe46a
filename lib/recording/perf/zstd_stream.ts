import { zlib } from "../../bytes/compress/decompress.ts";
import { type ErrorPlace, ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";

/** What node:zlib's own synchronous calls are built on. Its public streams are asynchronous only. */
interface Engine {
  readonly _handle: {
    writeSync(
      flush: number,
      input: Uint8Array,
      inputAt: number,
      inputLength: number,
      output: Uint8Array,
      outputAt: number,
      outputLength: number,
    ): void;
  };
  /** The room left in the output, and the input left unread. */
  readonly _writeState: Uint32Array;
}

/** perf writes one zstd stream in pieces and never ends it, so it has to be decoded as it comes. */
export class ZstdStream {
  /** Whether `read` may give more without another `feed`. */
  hasOutput = false;
  readonly #engine = zlib().createZstdDecompress() as unknown as Engine;
  #input: Uint8Array = new Uint8Array(0);
  #allowance: number = LIMITS.decompressionFreeBytes;

  constructor(readonly place: ErrorPlace) {}

  feed(input: Uint8Array): void {
    this.#input = input;
    this.#allowance += input.length * LIMITS.recordingRatio;
    this.hasOutput = true;
  }

  read(target: Uint8Array): number {
    const input = this.#input;
    try {
      this.#engine._handle.writeSync(0, input, 0, input.length, target, 0, target.length);
    } catch (error) {
      throw new ObjscopeError("malformed", `bad zstd data: ${(error as Error).message}`, this.place);
    }
    const [room, unread] = this.#engine._writeState;
    this.#input = input.subarray(input.length - unread);
    this.hasOutput = room === 0 || (unread > 0 && (unread < input.length || room < target.length));
    this.#allowance -= target.length - room;
    if (this.#allowance >= 0) return target.length - room;
    const cause = `compressed records grow past the recordingRatio limit of ${LIMITS.recordingRatio}`;
    throw new ObjscopeError("limit", cause, this.place);
  }
}
