import { ObjscopeError } from "./error.ts";
import { checkLimit } from "./limits.ts";

/** Bytes that can be read by range: a file, a buffer, or a part of either. */
export interface ByteSource {
  /** What messages call it; for a file, its path. */
  readonly name: string;
  readonly size: number;
  /** For a file, when it was last written, in milliseconds since 1970. */
  readonly modifiedAt?: number;
  /** Exactly `length` bytes, which the caller must not change. Throws if they are not all there. */
  read(offset: number, length: number, what?: string): Uint8Array;
  /** Fills `target`, so that a hot loop can reuse one buffer. */
  readInto(target: Uint8Array, offset: number): void;
}

/** Throws unless the range lies in the source: a length in a file is only a claim. */
export function checkRange(source: ByteSource, offset: number, length: number, what = "data"): void {
  if (!(offset >= 0 && length >= 0 && offset + length <= source.size)) {
    throw new ObjscopeError(
      "malformed",
      `truncated: ${what} needs ${length} bytes at offset 0x${
        offset.toString(16)
      }, but there are only ${source.size} in all`,
      { path: source.name },
    );
  }
  checkLimit("bufferBytes", length, `size of ${what}`, { path: source.name });
}

/** `read` for a source that holds no bytes in memory: a new array, which its `readInto` fills. */
export function readCopy(source: ByteSource, offset: number, length: number, what?: string): Uint8Array {
  checkRange(source, offset, length, what);
  const bytes = new Uint8Array(length);
  source.readInto(bytes, offset);
  return bytes;
}

export function memorySource(bytes: Uint8Array, name = "<bytes>"): ByteSource {
  const source: ByteSource = {
    name,
    size: bytes.length,
    read(offset, length, what) {
      checkRange(source, offset, length, what);
      return bytes.subarray(offset, offset + length);
    },
    readInto: (target, offset) => target.set(source.read(offset, target.length)),
  };
  return source;
}

export function sliceSource(whole: ByteSource, start: number, size: number, name = whole.name): ByteSource {
  const source: ByteSource = {
    name,
    size,
    read(offset, length, what) {
      checkRange(source, offset, length, what);
      return whole.read(start + offset, length, what);
    },
    readInto(target, offset) {
      checkRange(source, offset, target.length);
      whole.readInto(target, start + offset);
    },
  };
  return source;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function concatBytes(parts: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}
