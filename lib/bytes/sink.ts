import { ObjscopeError } from "./error.ts";
import { ByteWriter } from "./writer.ts";

/** Where bulk output goes, such as `Deno.stdout` or an open file. */
export interface ByteSink {
  /** Takes some or all of the bytes, and returns how many. It must copy those that it keeps: the buffer is reused. */
  writeSync(bytes: Uint8Array): number;
}

/** Kept between calls, since a listing of thousands of small programs would otherwise allocate a buffer for each. */
let spareWriter: ByteWriter | undefined;

/** Runs `write`, which fills a writer and calls `drain` now and then to move its content to the sink. */
export function writeInPieces(sink: ByteSink, write: (writer: ByteWriter, drain: () => void) => void): void {
  if (typeof sink?.writeSync !== "function") {
    throw new ObjscopeError(
      "usage",
      "Cannot write there: expected an object with writeSync, such as an open file",
    );
  }
  const writer = spareWriter ?? new ByteWriter();
  spareWriter = undefined;
  const drain = () => {
    let bytes = writer.written();
    writer.length = 0;
    while (bytes.length > 0) {
      const taken = sink.writeSync(bytes);
      if (!(taken > 0)) throw new ObjscopeError("io", `cannot write the output: writeSync returned ${taken}`);
      bytes = bytes.subarray(taken);
    }
  };
  try {
    write(writer, drain);
  } finally {
    // The text before a damaged record is still of use.
    drain();
    spareWriter = writer;
  }
}
