import { concatBytes, viewOf } from "../../bytes/source.ts";
import { pageSize, SharedMemory } from "./libc.ts";
import type { PerfEvent } from "./perf_event.ts";

/** data_head and data_tail in perf_event_mmap_page. */
const POSITIONS_OFFSET = 1024;

/** The buffer in which the kernel leaves a perf event's records. */
export class PerfRing implements Disposable {
  readonly #memory: SharedMemory;
  readonly #positions: BigUint64Array;
  readonly #data: Uint8Array;

  /** `size` is a power of two, and at least a page. */
  constructor(readonly event: PerfEvent, size: number) {
    this.#memory = new SharedMemory(event.fd, pageSize() + size, "write");
    this.#positions = new BigUint64Array(this.#memory.bytes.buffer, POSITIONS_OFFSET, 2);
    this.#data = this.#memory.bytes.subarray(pageSize());
  }

  /** Copies out the records that have arrived, and gives their room in the ring back to the kernel. */
  take(): Uint8Array {
    if (!this.#memory.isMapped) return new Uint8Array();
    // Atomics order these with the kernel's writes to the data.
    const head = Atomics.load(this.#positions, 0);
    const tail = this.#positions[1];
    const size = this.#data.length;
    const start = Number(tail % BigInt(size));
    const end = start + Number(head - tail);
    const records = concatBytes([
      this.#data.subarray(start, end),
      this.#data.subarray(0, Math.max(0, end - size)),
    ]);
    Atomics.store(this.#positions, 1, head);
    return records;
  }

  [Symbol.dispose](): void {
    this.#memory[Symbol.dispose]();
  }
}

/**
 * Visits each record that `PerfRing.take` returned. `offset` is that of the record's 8-byte header, and
 * `size` includes the header.
 */
export function forEachRecord(
  records: Uint8Array,
  visit: (type: number, view: DataView, offset: number, size: number) => void,
): void {
  const view = viewOf(records);
  for (let offset = 0, size; offset < records.length; offset += size) {
    size = view.getUint16(offset + 6, true);
    visit(view.getUint32(offset, true), view, offset, size);
  }
}
