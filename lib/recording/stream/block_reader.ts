import type { RecordingInput } from "./input.ts";
import type { Block, TimeOrder } from "./time_order.ts";

/** Reads a range of an input block by block, so that the record at `at` always lies whole in `block`. */
export class BlockReader {
  block: Block;
  at = 0;

  constructor(
    readonly order: TimeOrder,
    readonly input: RecordingInput,
    start: number,
    readonly end: number,
  ) {
    this.block = order.takeBlock(input, start);
  }

  get offset(): number {
    return this.block.offset + this.at;
  }

  get available(): number {
    return this.block.length - this.at;
  }

  /** Makes `length` bytes available. False if the range ends first. */
  fill(length: number): boolean {
    if (length <= this.available) return true;
    if (this.offset + length > this.end) return false;
    if (this.at + length > this.block.bytes.length || this.available < 0) {
      const full = this.block;
      this.block = this.order.takeBlock(this.input, this.offset);
      this.at = 0;
      this.order.release(full);
    }
    const { block } = this;
    const room = block.bytes.subarray(block.length, Math.min(block.bytes.length, this.end - block.offset));
    block.length += this.input.readSome(room, block.offset + block.length, length - this.available);
    return length <= this.available;
  }

  /** Whether the range ended between two records, at the place where it claimed to. */
  endedCleanly(): boolean {
    return this.end === Infinity ? !this.fill(1) : this.offset === this.end;
  }
}
