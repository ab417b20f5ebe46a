import { ObjscopeError } from "./error.ts";
import { ByteWriter } from "./writer.ts";

/** Where bulk output goes, such as `Deno.stdout` or an open file. */
export interface ByteSink {
  /** Takes some or all of the bytes, and returns how many. It must copy those that it keeps: the buffer is reused. */
  writeSync(bytes: Uint8Array): number;
}

/** A sink with a buffer of its own. `flushIfFull` empties the buffer once it holds enough for a system call. */
export class BufferedSink implements ByteSink {
  constructor(readonly buffer: ByteWriter, readonly flushIfFull: () => void) {}

  writeSync(bytes: Uint8Array): number {
    this.buffer.bytes(bytes);
    this.flushIfFull();
    return bytes.length;
  }
}

export function writeAll(sink: ByteSink, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) {
    const taken = sink.writeSync(bytes.subarray(done));
    if (!(taken > 0)) throw new ObjscopeError("io", `cannot write the output: writeSync returned ${taken}`);
    done += taken;
  }
}

/** Runs `write`, which fills a writer and calls `drain` now and then to move its content to the sink. */
export function writeInPieces(sink: ByteSink, write: (writer: ByteWriter, drain: () => void) => void): void {
  // Filling the sink's own buffer saves 4% of the CPU time of `bpf disasm` on 1,700 small programs.
  if (sink instanceof BufferedSink) return write(sink.buffer, sink.flushIfFull);
  if (typeof sink?.writeSync !== "function") {
    throw new ObjscopeError(
      "usage",
      "Cannot write there: expected an object with writeSync, such as an open file",
    );
  }
  const writer = new ByteWriter();
  const drain = () => {
    const bytes = writer.written();
    writer.length = 0;
    writeAll(sink, bytes);
  };
  try {
    write(writer, drain);
  } finally {
    // The text before a damaged record is still of use.
    drain();
  }
}
