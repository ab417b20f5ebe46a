import { halvesOf } from "../../bytes/address.ts";
import type { ByteWriter } from "../../bytes/writer.ts";
import type { Location } from "../../dso/location.ts";
import { columnsOf, type LocationColumns, type Locations } from "../../dso/locations.ts";
import { TextCache } from "../text_cache.ts";

const RUN = 32;

/** V8 allocates a number for an unsigned word of 2^31 or more on each call, so words are passed as signed. */
function signed(words: Uint32Array): Int32Array {
  return new Int32Array(words.buffer, words.byteOffset, words.length);
}

/** Writes batches of one binary's locations from their columns. Only a miss is made into a record. */
export abstract class BatchWriter {
  protected columns!: LocationColumns;
  /** Each symbol's text, by extent. */
  protected readonly symbols: TextCache = new TextCache((extent, output) => this.writeSymbol(extent, output));
  /** Each address's offset in its symbol, within one run; negative when it needs more than 31 bits. */
  readonly #offsets = new Int32Array(RUN + 1);

  constructor(readonly output: ByteWriter, readonly afterRun: () => void) {}

  write(locations: Locations): void {
    const { addresses, extents } = this.columns = columnsOf(locations);
    const halves = signed(halvesOf(addresses));
    const starts = signed(this.columns.symbols.startsOf(extents));
    for (let first = 0; first < extents.length; first += RUN) {
      const end = Math.min(first + RUN, extents.length);
      this.#touch(first, end, halves, starts);
      this.#writeRun(locations, first, end, halves);
      this.afterRun();
    }
  }

  /** Computes a run's offsets and loads its texts early, so that the cache misses of its lines overlap. */
  #touch(first: number, end: number, halves: Int32Array, starts: Int32Array): void {
    const { extents, frames } = this.columns;
    const offsets = this.#offsets;
    let touched = 0;
    for (let index = first; index < end; index++) {
      const extent = extents[index];
      if (extent < 0) continue;
      const offset = (halves[2 * index] - starts[2 * extent]) | 0;
      const carry = (halves[2 * index] ^ -0x80000000) < (starts[2 * extent] ^ -0x80000000) ? 1 : 0;
      offsets[index - first] = ((halves[2 * index + 1] - starts[2 * extent + 1]) | 0) === carry ? offset : -1;
      touched ^= this.symbols.touch(extent);
    }
    for (let index = first; frames && index < end; index++) {
      const frame = frames.innermost[index];
      if (frame >= 0 && frames.caller(frame) >= 0) touched ^= frames.line(frames.caller(frame));
    }
    offsets[RUN] = touched;
  }

  #writeRun(locations: Locations, first: number, end: number, halves: Int32Array): void {
    const { extents } = this.columns;
    for (let index = first; index < end; index++) {
      const offset = this.#offsets[index - first];
      if (extents[index] < 0 || offset < 0) this.output.text(this.format(locations.at(index)!));
      else this.writeHit(index, extents[index], halves[2 * index + 1], halves[2 * index], offset);
    }
  }

  protected abstract format(location: Location): string;
  protected abstract writeSymbol(extent: number, output: ByteWriter): void;
  /** Writes what `format` would give. `high` and `low` are the address's words. */
  protected abstract writeHit(index: number, extent: number, high: number, low: number, offset: number): void;
}
