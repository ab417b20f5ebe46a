import { IntList } from "../bytes/tables/int_list.ts";
import type { FrameColumns, StringTable } from "./lookup.ts";

const enum Field {
  Name,
  File,
  Line,
  Column,
  Discriminator,
  Caller,
  Entry,
  Count,
}

export const NO_FRAME = -1;

/**
 * The `FrameColumns` that a reader fills for one batch: `add` each frame, link it to its caller with
 * `setFunction`, and store the first frame in `innermost`. Addresses may share their outer frames.
 */
export class FrameTable implements FrameColumns {
  /** For each address, its innermost frame or `NO_FRAME`. */
  readonly innermost: Int32Array;
  readonly #frames: IntList;

  constructor(count: number, readonly strings: StringTable) {
    this.innermost = new Int32Array(count).fill(NO_FRAME);
    this.#frames = new IntList(count === 1 ? 16 : count * Field.Count * 3);
  }

  name(frame: number): number {
    return this.#frames.data[frame + Field.Name];
  }
  file(frame: number): number {
    return this.#frames.data[frame + Field.File];
  }
  line(frame: number): number {
    return this.#frames.data[frame + Field.Line];
  }
  column(frame: number): number {
    return this.#frames.data[frame + Field.Column];
  }
  discriminator(frame: number): number {
    return this.#frames.data[frame + Field.Discriminator];
  }
  /** The frame that this one is inlined in, or `NO_FRAME`. */
  caller(frame: number): number {
    return this.#frames.data[frame + Field.Caller];
  }
  /** The reader's own reference to the function, or 0. For DWARF it is the DIE's offset in its unit. */
  entry(frame: number): number {
    return this.#frames.data[frame + Field.Entry];
  }

  /** Drops every frame, and keeps the memory. */
  clear(): void {
    this.#frames.data.fill(0, 0, this.#frames.length);
    this.#frames.length = 0;
  }

  /** Adds a frame that has no function or caller yet, and returns its number. */
  add(file: number, line: number, column: number, discriminator: number): number {
    const frame = this.#frames.extend(Field.Count);
    const { data } = this.#frames;
    data[frame + Field.File] = file;
    data[frame + Field.Line] = line;
    data[frame + Field.Column] = column;
    data[frame + Field.Discriminator] = discriminator;
    data[frame + Field.Caller] = -1;
    return frame;
  }

  setFunction(frame: number, name: number, caller: number, entry: number): void {
    const { data } = this.#frames;
    data[frame + Field.Name] = name;
    data[frame + Field.Caller] = caller;
    data[frame + Field.Entry] = entry;
  }
}
