import { type ErrorPlace, ObjscopeError } from "../error.ts";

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

/** Drives one of node:zlib's streams synchronously, a buffer at a time. The caller caps the output. */
export class StreamDecoder {
  /** Whether `read` may give more without another `feed`. */
  hasOutput = false;
  readonly #engine: Engine;
  #input: Uint8Array = new Uint8Array(0);

  constructor(readonly format: string, stream: object, readonly place: ErrorPlace) {
    this.#engine = stream as Engine;
  }

  feed(input: Uint8Array): void {
    this.#input = input;
    this.hasOutput = true;
  }

  read(target: Uint8Array): number {
    const input = this.#input;
    try {
      this.#engine._handle.writeSync(0, input, 0, input.length, target, 0, target.length);
    } catch (error) {
      throw new ObjscopeError(
        "malformed",
        `bad ${this.format} data: ${(error as Error).message}`,
        this.place,
      );
    }
    const [room, unread] = this.#engine._writeState;
    this.#input = input.subarray(input.length - unread);
    this.hasOutput = room === 0 || (unread > 0 && (unread < input.length || room < target.length));
    return target.length - room;
  }
}
