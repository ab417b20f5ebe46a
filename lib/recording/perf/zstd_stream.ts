import { zlib } from "../../bytes/compress/decompress.ts";
import { StreamDecoder } from "../../bytes/compress/stream_decoder.ts";
import { type ErrorPlace, ObjscopeError } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";

/** perf writes one zstd stream in pieces and never ends it, so it has to be decoded as it comes. */
export class ZstdStream extends StreamDecoder {
  #allowance: number = LIMITS.decompressionFreeBytes;

  constructor(place: ErrorPlace) {
    super("zstd", zlib().createZstdDecompress(), place);
  }

  override feed(input: Uint8Array): void {
    this.#allowance += input.length * LIMITS.recordingRatio;
    super.feed(input);
  }

  override read(target: Uint8Array): number {
    const count = super.read(target);
    if ((this.#allowance -= count) >= 0) return count;
    const cause = `compressed records grow past the recordingRatio limit of ${LIMITS.recordingRatio}`;
    throw new ObjscopeError("limit", cause, this.place);
  }
}
