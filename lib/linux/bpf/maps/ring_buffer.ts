import { pageSize, SharedMemory } from "../../sys/libc.ts";
import type { LoadedBpfMap } from "./loaded_map.ts";

const HEADER_BYTES = 8;
const BUSY = 1 << 31;
const DISCARDED = 1 << 30;

/** The reading end of a BPF ring buffer. */
export class RingBuffer {
  readonly fds: readonly number[];
  /** A full ring fails the program's own call, so only the program can count what is lost. */
  readonly lost = 0;
  readonly #consumer: BigUint64Array;
  readonly #producer: BigUint64Array;
  readonly #data: Uint8Array;
  readonly #size: number;

  constructor(readonly map: LoadedBpfMap, owner: DisposableStack) {
    const page = pageSize();
    this.fds = [map.fd];
    this.#size = map.definition.maxEntries;
    this.#consumer = new BigUint64Array(
      owner.use(new SharedMemory(map.fd, page, "write")).bytes.buffer,
      0,
      1,
    );
    // The kernel maps the data twice in a row, so a record that wraps around is still in one piece.
    const { bytes } = owner.use(new SharedMemory(map.fd, page + 2 * this.#size, "read", page));
    this.#producer = new BigUint64Array(bytes.buffer, 0, 1);
    this.#data = bytes.subarray(page);
  }

  /** The records that are complete, in order. Their room is given back to the kernel. */
  take(): { cpu: null; data: Uint8Array }[] {
    const first = this.#consumer[0];
    const start = Number(first % BigInt(this.#size));
    const end = start + Math.min(this.#size, Number(Atomics.load(this.#producer, 0) - first));
    const headers = new Int32Array(this.#data.buffer, this.#data.byteOffset);
    const spans: number[] = [];
    let offset = start;
    while (offset < end) {
      // Atomics order this with the program's writes to the record.
      const header = Atomics.load(headers, offset / 4);
      if (header & BUSY) break;
      const length = header & ~DISCARDED;
      if (!(header & DISCARDED)) spans.push(offset - start + HEADER_BYTES, length);
      offset += HEADER_BYTES + Math.ceil(length / 8) * 8;
    }
    const copy = this.#data.slice(start, offset);
    Atomics.store(this.#consumer, 0, first + BigInt(offset - start));
    return Array.from({ length: spans.length / 2 }, (_, index) => (
      { cpu: null, data: copy.subarray(spans[2 * index], spans[2 * index] + spans[2 * index + 1]) }
    ));
  }
}
