import { halvesOf } from "../bytes/address.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { LIMITS } from "../bytes/limits.ts";
import { orderOfKeys } from "../bytes/tables/sort.ts";
import { FrameTable, NO_FRAME } from "../symbol/frame_table.ts";
import type { DeclaredAt, DeclaredFunction, FrameColumns, LineCode, LineLookup } from "../symbol/lookup.ts";
import { LineFinder } from "../symbol/line_finder.ts";
import { StringPool } from "../symbol/string_pool.ts";
import { blockBytes, BlockReader } from "./block.ts";
import { type OpenIndex, type Part, Window } from "./file.ts";
import { BLOCK_HEADER_BYTES } from "./format.ts";
import { MANY_ADDRESSES, StoredMap } from "./stored_map.ts";

/** Addresses are answered in short runs, so that V8 optimizes the whole function rather than a running loop. */
const RUN = 256;

/**
 * The source lines and inlined calls of an index. `original` gives the lookup that they were stored from, if its
 * files are at hand. That one answers what an index does not hold, and takes over if the index is damaged.
 */
export class StoredLines implements LineLookup {
  readonly #index: OpenIndex;
  readonly #map: StoredMap;
  readonly #blocks: Part;
  readonly #block = new BlockReader();
  /** Strings are copied here, so that their ids stay valid when `original` takes over. */
  readonly #strings = new StringPool();
  /** Ids in `#strings`, by id in the index. */
  readonly #ids: Int32Array;
  readonly #openOriginal: () => LineLookup | undefined;
  #original?: [LineLookup | undefined];

  constructor(index: OpenIndex, original: () => LineLookup | undefined) {
    const { file } = this.#index = index;
    this.#openOriginal = original;
    this.#map = new StoredMap(file.part("lineBounds"), file.part("lineOwners"));
    this.#blocks = file.part("lineBlocks");
    this.#ids = new Int32Array(file.part("stringOffsets").words.length);
  }

  get #lines(): LineLookup | undefined {
    return (this.#original ??= [this.#openOriginal()])[0];
  }

  frames(addresses: BigUint64Array): FrameColumns {
    return this.#index.attempt(() => this.#read(addresses)) ?? this.#copyOriginal(addresses);
  }

  findLine(path: string, line: number): LineCode {
    // The DWARF also knows the files and lines whose code the linker merged with other code.
    return this.#lines?.findLine(path, line) ?? this.#index.attempt(() => this.#searchRows(path, line)) ??
      new LineFinder(path, line).result();
  }

  functionOf(address: bigint, columns: FrameColumns, frame: number): DeclaredFunction | undefined {
    const own = this.#lines?.frames(BigUint64Array.of(address));
    if (!own) return undefined;
    const same = chainOf(own, own.innermost[0]).at(-chainOf(columns, frame).length);
    return same === undefined ? undefined : this.#lines!.functionOf?.(address, own, same);
  }

  variableAt(address: bigint): DeclaredAt | undefined {
    return this.#lines?.variableAt?.(address);
  }

  compilationDirectory(address: bigint): string {
    return this.#lines?.compilationDirectory?.(address) ?? "";
  }

  #read(addresses: BigUint64Array): FrameTable {
    const table = new FrameTable(addresses.length, this.#strings);
    const halves = halvesOf(addresses);
    const blockAts = this.#map.findAll(halves);
    // The blocks are stored in address order.
    const order = addresses.length === 1 ? Uint32Array.of(0) : orderOfKeys(halves);
    const window = addresses.length >= MANY_ADDRESSES ? new Window(this.#blocks) : undefined;
    const words = new Int32Array(halves.buffer, halves.byteOffset, halves.length);
    for (let first = 0; first < order.length; first += RUN) {
      checkInterrupt();
      this.#readRun(order.subarray(first, first + RUN), words, blockAts, window, table);
    }
    return table;
  }

  #readRun(
    indexes: Uint32Array,
    words: Int32Array,
    blockAts: Int32Array,
    window: Window | undefined,
    table: FrameTable,
  ): void {
    const block = this.#block;
    for (let position = 0, openAt = -1, frame = NO_FRAME; position < indexes.length; position++) {
      const index = indexes[position];
      if (blockAts[index] < 0) continue;
      if (blockAts[index] !== openAt) {
        this.#open(openAt = blockAts[index], window);
        frame = NO_FRAME;
      }
      const offset = words[2 * index] - block.low | 0;
      let hasMoved = false;
      while (block.next(offset)) hasMoved = true;
      if (hasMoved) frame = block.hasFrame ? this.#addFrames(table) : NO_FRAME;
      table.innermost[index] = frame;
    }
  }

  #open(at: number, window: Window | undefined): void {
    if (window) {
      const header = window.show(at, BLOCK_HEADER_BYTES);
      const start = window.show(at, blockBytes(window.bytes, header));
      this.#block.open(window.bytes, start);
    } else {
      const { bytes } = this.#blocks.load(at, BLOCK_HEADER_BYTES);
      this.#block.open(this.#blocks.load(at, blockBytes(bytes, at)).bytes, at);
    }
  }

  /** Adds the chain of frames of the block's current row, and returns the innermost. */
  #addFrames(table: FrameTable): number {
    const block = this.#block;
    const innermost = table.add(this.#string(block.file), block.line, block.column, block.discriminator);
    for (let frame = innermost, at = block.scopesAt + block.scope, depth = 0;; depth++) {
      if (at < block.scopesAt || at >= block.scopesEnd || depth > LIMITS.depth) {
        this.#index.file.fail("damaged: a scope lies outside its block");
      }
      block.at = at;
      const distance = block.number();
      const name = this.#string(block.number());
      const caller = distance === 0
        ? NO_FRAME
        : table.add(this.#string(block.number()), block.number(), block.number(), block.number());
      table.setFunction(frame, name, caller, 0);
      if (distance === 0) return innermost;
      frame = caller;
      at -= distance;
    }
  }

  #string(id: number): number {
    return id === 0 ? 0 : this.#ids[id] || this.#copyString(id);
  }

  #copyString(id: number): number {
    const { file } = this.#index;
    const { words } = file.part("stringOffsets").load(4 * id, 8);
    const { bytes, size } = file.part("strings").load(words[id], words[id + 1] - words[id]);
    const copy = this.#strings.addNew(bytes, words[id], words[id + 1]);
    if (copy < 0 || this.#strings.byteCount > size) file.fail("damaged: its strings overlap or have no end");
    return this.#ids[id] = copy;
  }

  /** Walks every row. A line that has only inlined calls gets the code of those calls. */
  #searchRows(path: string, line: number): LineCode {
    const [rows, calls] = [new LineFinder(path, line), new LineFinder(path, line)];
    const { bounds, owners, count } = this.#map.intervals();
    const starts = new BigUint64Array(bounds.buffer, bounds.byteOffset, count);
    const [block, window, table] = [this.#block, new Window(this.#blocks), new FrameTable(1, this.#strings)];
    for (let interval = 0, lastAt = -1; interval + 1 < count; interval++) {
      if (owners[interval] <= lastAt) continue;
      checkInterrupt();
      this.#open(owners[interval], window);
      lastAt = owners[interval] + block.size - 1;
      const size = Number(starts[interval + 1] - starts[interval]);
      for (let hasRow = block.next(size); hasRow;) {
        table.clear();
        const [from, innermost] = [block.offset, block.hasFrame ? this.#addFrames(table) : NO_FRAME];
        hasRow = block.next(size);
        const to = hasRow ? block.offset : size;
        for (let frame = innermost; frame >= 0; frame = table.caller(frame)) {
          const file = this.#strings.text(table.file(frame));
          if (!file || !rows.wants(file)) continue;
          const range = [starts[interval] + BigInt(from), starts[interval] + BigInt(to)] as const;
          (frame === innermost ? rows : calls).add(file, table.line(frame), ...range);
        }
      }
    }
    const own = rows.result();
    return own.ranges.length > 0 ? own : { ...own, ranges: calls.result().ranges };
  }

  #copyOriginal(addresses: BigUint64Array): FrameTable {
    const table = new FrameTable(addresses.length, this.#strings);
    const from = this.#lines?.frames(addresses);
    if (!from) return table;
    const { strings } = from;
    const copy = (id: number) => this.#strings.add(strings.bytes, strings.start(id), strings.end(id));
    from.innermost.forEach((innermost, index) => {
      table.innermost[index] = chainOf(from, innermost).reduceRight((caller, each) => {
        const frame = table.add(
          copy(from.file(each)),
          from.line(each),
          from.column(each),
          from.discriminator(each),
        );
        table.setFunction(frame, copy(from.name(each)), caller, 0);
        return frame;
      }, NO_FRAME);
    });
    return table;
  }
}

/** A frame and its callers. */
function chainOf(columns: FrameColumns, frame: number): number[] {
  const chain: number[] = [];
  for (; frame >= 0; frame = columns.caller(frame)) chain.push(frame);
  return chain;
}
