import { halvesOf } from "../../bytes/address.ts";
import { checkLimit } from "../../bytes/limits.ts";
import { IntList } from "../../bytes/tables/int_list.ts";
import { orderOfKeys } from "../../bytes/tables/sort.ts";
import { ByteWriter } from "../../bytes/writer.ts";
import type { FrameColumns, LineRun, StringTable } from "../../symbol/lookup.ts";
import { BLOCK_HEADER_BYTES, RowFlag } from "../format.ts";
import type { Parts } from "./file.ts";

/** More rows make the file smaller, since a block repeats the scopes around it, and each lookup slower. */
const BLOCK_ROWS = 32;
const RECENT_SCOPES = 256;

/** The words kept for each block until the blocks are sorted. */
const enum Placed {
  At,
  Size,
  /** The number of addresses that it covers. */
  Span,
  Count,
}

/** The tables that `StoredLines` reads. The runs may come in any order, and must not overlap. */
export function lineParts(runs: Iterable<LineRun>): Parts {
  const writer = new BlockWriter();
  for (const run of runs) writer.addRun(run);
  return { ...inAddressOrder(writer), ...writer.strings.parts() };
}

/** Numbers strings in the order of their first use, which leaves out those that no frame has. */
class StringWriter {
  readonly #bytes = new ByteWriter();
  readonly #offsets = new IntList();
  readonly #ids = new IntList();

  constructor() {
    this.#offsets.pushPair(0, 0);
  }

  idOf(strings: StringTable, id: number): number {
    return id === 0 ? 0 : this.#ids.reserve(id + 1)[id] || this.#add(strings, id);
  }

  parts(): Parts {
    return { strings: this.#bytes.written(), stringOffsets: this.#offsets.copy() };
  }

  #add(strings: StringTable, id: number): number {
    this.#bytes.bytes(strings.bytes.subarray(strings.start(id), strings.end(id)));
    this.#bytes.byte(0);
    this.#offsets.push(this.#bytes.length);
    return this.#ids.data[id] = this.#offsets.length - 2;
  }
}

class BlockWriter {
  readonly blocks = new ByteWriter();
  /** Each block's address, as two words, low first. */
  readonly addresses = new IntList();
  readonly placed = new IntList();
  readonly strings = new StringWriter();
  readonly #scopes = new ByteWriter();
  readonly #rows = new ByteWriter();
  /** The scopes of this block, by hash: the block's number, the name, the caller's frame and the position. */
  readonly #recent = new Int32Array(4 * RECENT_SCOPES).fill(-1);

  addRun(run: LineRun): void {
    const [low, high] = halvesOf(BigUint64Array.of(run.address));
    for (let first = 0; first < run.keys.length;) {
      const after = this.#writeRows(run, first);
      const start = low + run.keys[first] - run.keys[0];
      const end = after < run.keys.length ? run.keys[after] : run.keys[0] + run.size;
      this.#endBlock(high + Math.floor(start / 2 ** 32) | 0, start | 0, end - run.keys[first]);
      first = after;
    }
  }

  /** Encodes the run's answers from `first` on until a block is full, and returns where it stopped. */
  #writeRows({ keys, innermost, frames }: LineRun, first: number): number {
    const rows = this.#rows;
    let [key, scope, file, line] = [keys[first], 0, 0, 0];
    let index = first;
    for (let count = 0; index < keys.length; index++) {
      const frame = innermost[index];
      if (index > first && isSameAnswer(frames, frame, innermost[index - 1])) continue;
      if (count++ === BLOCK_ROWS) break;
      rows.reserve(32);
      const flagsAt = rows.length++;
      const step = keys[index] - key;
      key = keys[index];
      let flags = Math.min(step, RowFlag.LongStep) << RowFlag.StepShift;
      if (step >= RowFlag.LongStep) writeNumber(rows, step);
      if (frame < 0) flags |= RowFlag.NoFrame;
      else {
        const ownScope = this.#scopeOf(frames, frame);
        const ownFile = this.strings.idOf(frames.strings, frames.file(frame));
        if (ownScope !== scope) flags |= RowFlag.NewScope, writeNumber(rows, scope = ownScope);
        if (ownFile !== file) flags |= RowFlag.NewFile, writeNumber(rows, file = ownFile);
        const change = frames.line(frame) - line | 0;
        line = frames.line(frame);
        writeNumber(rows, change << 1 ^ change >> 31);
        writeNumber(rows, frames.column(frame));
        const discriminator = frames.discriminator(frame);
        if (discriminator !== 0) flags |= RowFlag.HasDiscriminator, writeNumber(rows, discriminator);
      }
      rows.buffer[flagsAt] = flags;
    }
    return index;
  }

  /** Where the scope of a frame is in this block. The first use writes it, after the scopes around it. */
  #scopeOf(frames: FrameColumns, frame: number): number {
    const recent = this.#recent;
    const name = frames.name(frame);
    const caller = frames.caller(frame);
    const block = this.placed.length;
    const slot = 4 * ((caller < 0 ? name : caller) & RECENT_SCOPES - 1);
    if (recent[slot] === block && recent[slot + 1] === name && recent[slot + 2] === caller) {
      return recent[slot + 3];
    }
    const outer = caller < 0 ? -1 : this.#scopeOf(frames, caller);
    const scopes = this.#scopes;
    const at = scopes.length;
    scopes.reserve(32);
    writeNumber(scopes, caller < 0 ? 0 : at - outer);
    writeNumber(scopes, this.strings.idOf(frames.strings, name));
    if (caller >= 0) {
      writeNumber(scopes, this.strings.idOf(frames.strings, frames.file(caller)));
      writeNumber(scopes, frames.line(caller));
      writeNumber(scopes, frames.column(caller));
      writeNumber(scopes, frames.discriminator(caller));
    }
    recent[slot] = block;
    recent[slot + 1] = name;
    recent[slot + 2] = caller;
    return recent[slot + 3] = at;
  }

  #endBlock(high: number, low: number, span: number): void {
    const { blocks } = this;
    const at = blocks.length;
    blocks.reserve(BLOCK_HEADER_BYTES);
    blocks.view.setInt32(at, low, true);
    blocks.view.setInt32(at + 4, this.#scopes.length, true);
    blocks.view.setInt32(at + 8, this.#rows.length, true);
    blocks.length += BLOCK_HEADER_BYTES;
    blocks.bytes(this.#scopes.written());
    blocks.bytes(this.#rows.written());
    checkLimit("indexBytes", blocks.length, "the size of the source lines");
    this.#scopes.length = this.#rows.length = 0;
    this.addresses.pushPair(low, high);
    this.placed.pushPair(at, blocks.length - at);
    this.placed.push(span);
  }
}

function isSameAnswer(frames: FrameColumns, a: number, b: number): boolean {
  if (a < 0 || b < 0) return a === b;
  return frames.column(a) === frames.column(b) && frames.line(a) === frames.line(b) &&
    frames.caller(a) === frames.caller(b) && frames.name(a) === frames.name(b) &&
    frames.file(a) === frames.file(b) && frames.discriminator(a) === frames.discriminator(b);
}

/** Writes 32 bits as unsigned LEB128. The caller has reserved the room. */
function writeNumber(output: ByteWriter, value: number): void {
  const { buffer } = output;
  let at = output.length;
  for (; value >>> 7 !== 0; value >>>= 7) buffer[at++] = value | 0x80;
  buffer[at] = value;
  output.length = at + 1;
}

/** Sorts the blocks, so that a sorted batch reads the file from front to back, and maps addresses to them. */
function inAddressOrder({ blocks, addresses, placed }: BlockWriter): Parts {
  const starts = new Uint32Array(addresses.data.buffer, 0, addresses.length);
  const lineBlocks = new Uint8Array(blocks.length);
  const bounds = new IntList();
  const owners = new IntList();
  let to = 0;
  for (const block of orderOfKeys(starts)) {
    const record = block * Placed.Count;
    const at = placed.data[record + Placed.At];
    const low = starts[2 * block];
    const high = starts[2 * block + 1];
    // Each block is followed by a gap, which is dropped if the next block starts there.
    if (bounds.data[bounds.length - 2] === (low | 0) && bounds.data[bounds.length - 1] === (high | 0)) {
      owners.length--;
    } else bounds.pushPair(low, high);
    owners.push(to);
    lineBlocks.set(blocks.buffer.subarray(at, at + placed.data[record + Placed.Size]), to);
    to += placed.data[record + Placed.Size];
    const end = low + placed.data[record + Placed.Span];
    const endHigh = high + Math.floor(end / 2 ** 32);
    if (endHigh === 2 ** 32) continue;
    bounds.pushPair(end, endHigh);
    owners.push(-1);
  }
  return { lineBlocks, lineBounds: bounds.copy(), lineOwners: owners.copy() };
}
