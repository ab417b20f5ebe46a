import { type ByteSource, checkRange } from "../../bytes/source.ts";

/** The bytes of a recording. Unlike a ByteSource it may be a pipe, whose size is not known. */
export interface RecordingInput {
  readonly name: string;
  readonly size: number | null;
  /** Reads up to `target.length` bytes: at least `minimum`, unless the input ends first. */
  readSome(target: Uint8Array, offset: number, minimum: number): number;
  /** The size, which for a pipe means waiting for its end. */
  finalSize(): number;
}

export function inputOf(source: ByteSource): RecordingInput {
  return {
    name: source.name,
    size: source.size,
    finalSize: () => source.size,
    readSome(target, offset) {
      const count = Math.max(0, Math.min(target.length, source.size - offset));
      if (count > 0) source.readInto(target.subarray(0, count), offset);
      return count;
    },
  };
}

export function sourceOfInput(input: RecordingInput): ByteSource {
  const source: ByteSource = {
    name: input.name,
    size: input.finalSize(),
    read(offset, length, what) {
      checkRange(source, offset, length, what);
      return readRange(input, offset, length);
    },
    readInto(target, offset) {
      checkRange(source, offset, target.length);
      input.readSome(target, offset, target.length);
    },
  };
  return source;
}

/**
 * Reads up to `length` bytes. The length comes from the file and may be false, so this checks that the last
 * byte exists before it allocates.
 */
export function readRange(input: RecordingInput, offset: number, length: number): Uint8Array {
  const isThere = length <= 4096 || input.readSome(new Uint8Array(1), offset + length - 1, 1) === 1;
  const bytes = new Uint8Array(isThere ? length : Math.max(0, Math.min(length, (input.size ?? 0) - offset)));
  return bytes.subarray(0, input.readSome(bytes, offset, bytes.length));
}

/** A u64 amount, rounded past 2^53. */
export function amountAt(view: DataView, at: number, littleEndian: boolean): number {
  const high = view.getUint32(littleEndian ? at + 4 : at, littleEndian);
  const low = view.getUint32(littleEndian ? at : at + 4, littleEndian);
  return high === 0 ? low : high * 2 ** 32 + low;
}
