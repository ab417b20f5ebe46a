import { addWarning, ObjscopeError } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { viewOf } from "../../bytes/source.ts";
import type { RecordingInput } from "./input.ts";

export const BLOCK_BYTES = 1 << 18;
/**
 * Once this many bytes wait for their turn, further records are dropped and read from the file again later.
 */
const KEPT_BYTES = 32 << 20;

/** A buffer of records. It is reused once the scanner and every run in it have released it. */
export class Block {
  readonly view: DataView;
  readonly words: Int32Array;
  length = 0;
  users = 1;
  /** The input from which the bytes can be read again. Undefined for decompressed bytes, which cannot be. */
  input: RecordingInput | undefined;
  offset = 0;

  constructor(readonly bytes: Uint8Array) {
    this.view = viewOf(bytes);
    this.words = new Int32Array(bytes.buffer, 0, bytes.length >> 2);
  }
}

/** Adjacent records that are already in time order. `at` and `end` count from `offset` of the input. */
interface Run {
  /** The time of the run's next record. It is not updated once the whole run precedes every other run. */
  time: number;
  lastTime: number;
  readonly serial: number;
  block: Block | undefined;
  readonly input: RecordingInput | undefined;
  readonly offset: number;
  at: number;
  end: number;
}

export interface Framing {
  sizeOf(view: DataView, at: number): number;
  /** A key that sorts as the record's time does; -Infinity for a record that has none. */
  timeOf(view: DataView, at: number, size: number): number;
}

export interface Scanner {
  /** Gives some more records to `TimeOrder.add`. False once the input has ended. */
  scan(): boolean;
}

/**
 * Puts records in time order. Recorders copy out one CPU's buffer after another, so a file is a few long
 * sorted runs: merging those needs no sort, and no memory for each record.
 */
export class TimeOrder {
  /** The record that `next` moved to, valid until the next call. */
  block = new Block(new Uint8Array(0));
  at = 0;
  size = 0;
  bytesPassed = 0;
  readonly #heap: Run[] = [];
  readonly #spare: Block[] = [];
  readonly #sources: { scanner: Scanner; time: number }[] = [];
  #heldBytes = 0;
  #serial = 0;
  #open: Run | undefined;
  #finished: Block | undefined;
  #addedTime = -Infinity;
  #highestTime = -Infinity;
  #roundTime = -Infinity;
  #safeTime = -Infinity;
  #forcedTime = -Infinity;

  constructor(readonly framing: Framing, readonly warnings: string[]) {}

  readFrom(scanner: Scanner): void {
    this.#sources.push({ scanner, time: -Infinity });
  }

  takeBlock(input?: RecordingInput, offset = 0): Block {
    const block = this.#spare.pop() ??
      new Block(new Uint8Array(Math.min(BLOCK_BYTES, input?.size ?? Infinity)));
    this.#heldBytes += block.bytes.length;
    return Object.assign(block, { input, offset, users: 1, length: 0 });
  }

  release(block: Block): void {
    if (--block.users > 0) return;
    this.#heldBytes -= block.bytes.length;
    if (block.bytes.length === BLOCK_BYTES) this.#spare.push(block);
  }

  add(block: Block, at: number, size: number): void {
    const time = this.framing.timeOf(block.view, at, size);
    const open = this.#open;
    if (open !== undefined && open.end === at && open.block === block && time >= this.#addedTime) {
      open.end += size;
    } else {
      this.#closeRun();
      block.users++;
      const { input, offset } = block;
      this.#open = { time, lastTime: time, serial: this.#serial++, block, input, offset, at, end: at + size };
    }
    this.#addedTime = time;
  }

  /**
   * Marks that the recorder has emptied every CPU's buffer once more. No later record is older than the
   * previous round's, so the records up to that round's last time can be returned.
   */
  finishRound(): void {
    this.#closeRun();
    if (this.#sources.length > 1) return;
    this.#safeTime = this.#roundTime;
    this.#roundTime = this.#highestTime;
  }

  next(): boolean {
    if (this.#finished !== undefined) this.release(this.#finished);
    this.#finished = undefined;
    const heap = this.#heap;
    while (heap.length === 0 || heap[0].time > this.#safeTime) {
      if (this.#sources.length === 0) return false;
      if (heap.length > 0 && (this.#heldBytes > LIMITS.reorderBytes || heap.length > LIMITS.reorderRuns)) {
        this.#forcedTime = heap[0].time;
        break;
      }
      this.#scan();
    }
    const run = heap[0];
    const block = this.block = run.block ?? this.#reload(run);
    const at = this.at = run.at - (block.offset - run.offset);
    const size = this.size = this.framing.sizeOf(block.view, at);
    this.bytesPassed += size;
    run.at += size;
    if (run.at < run.end) {
      if (this.#goesFirstWhole(run)) return true;
      run.time = this.framing.timeOf(block.view, at + size, this.framing.sizeOf(block.view, at + size));
    } else {
      this.#finished = block;
      const last = heap.pop()!;
      if (last !== run) heap[0] = last;
    }
    if (heap.length > 1) sink(heap);
    return true;
  }

  #goesFirstWhole({ lastTime }: Run): boolean {
    const heap = this.#heap;
    return lastTime <= this.#safeTime && (heap.length < 2 || lastTime < heap[1].time) &&
      (heap.length < 3 || lastTime < heap[2].time);
  }

  #scan(): void {
    checkInterrupt();
    const source = this.#sources.reduce((a, b) => b.time < a.time ? b : a);
    const hasMore = source.scanner.scan();
    this.#closeRun();
    source.time = this.#addedTime;
    if (!hasMore) this.#sources.splice(this.#sources.indexOf(source), 1);
    if (this.#sources.length === 0) this.#safeTime = Infinity;
  }

  #closeRun(): void {
    const run = this.#open;
    if (run === undefined) return;
    this.#open = undefined;
    run.lastTime = this.#addedTime;
    this.#highestTime = Math.max(this.#highestTime, this.#addedTime);
    if (run.time < this.#forcedTime && run.time > -Infinity) {
      addWarning(
        this.warnings,
        "records are further out of time order than the reorderBytes and reorderRuns limits allow, " +
          "so some samples may be matched with the wrong mappings",
      );
    }
    if (run.input !== undefined && this.#heldBytes > KEPT_BYTES) {
      this.release(run.block!);
      run.block = undefined;
    }
    rise(this.#heap, run);
  }

  #reload(run: Run): Block {
    const block = run.block = new Block(new Uint8Array(run.end - run.at));
    block.input = run.input;
    block.offset = run.offset + run.at;
    this.#heldBytes += block.bytes.length;
    if (run.input!.readSome(block.bytes, block.offset, block.bytes.length) === block.bytes.length) {
      return block;
    }
    throw new ObjscopeError("changed", "the file changed while it was being read", { path: run.input!.name });
  }
}

function precedes(a: Run, b: Run): boolean {
  return a.time < b.time || (a.time === b.time && a.serial < b.serial);
}

function rise(heap: Run[], run: Run): void {
  let at = heap.length;
  for (; at > 0 && precedes(run, heap[(at - 1) >> 1]); at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
  heap[at] = run;
}

function sink(heap: Run[]): void {
  const run = heap[0];
  let at = 0;
  for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
    if (child + 1 < heap.length && precedes(heap[child + 1], heap[child])) child++;
    if (!precedes(heap[child], run)) break;
    heap[at] = heap[child];
  }
  heap[at] = run;
}

/** Makes sort keys of u64 times. They count from near the first one, so that a double holds them exactly. */
export class TimeKeys {
  #base = -1;

  at(view: DataView, at: number, littleEndian: boolean): number {
    const high = view.getUint32(littleEndian ? at + 4 : at, littleEndian);
    const low = view.getUint32(littleEndian ? at : at + 4, littleEndian);
    // Records that perf makes up have the time 0 or -1.
    if (high === low && (low === 0 || low === 0xffffffff)) return -Infinity;
    if (this.#base < 0) this.#base = high;
    return (high - this.#base) * 2 ** 32 + low;
  }
}
