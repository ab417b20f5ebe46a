import { IntList } from "./int_list.ts";
import type { StringPool } from "./string_pool.ts";

/** The fields of one frame in `FrameTable.data`. Names and files are ids in `FrameTable.strings`. */
export const FRAME = {
  name: 0,
  file: 1,
  line: 2,
  column: 3,
  discriminator: 4,
  /** Where the frame starts that this one is inlined in, or `NO_FRAME`. */
  caller: 5,
  /** Where the function's entry is in its unit, or 0. */
  entry: 6,
  fields: 7,
} as const;

export const NO_FRAME = -1;

/** The frames of many addresses, as chains from the innermost outward. Addresses share their outer frames. */
export class FrameTable {
  /** For each address, where its innermost frame starts, or `NO_FRAME`. */
  readonly innermost: Int32Array;
  readonly #frames: IntList;

  constructor(count: number, readonly strings: StringPool) {
    this.innermost = new Int32Array(count).fill(NO_FRAME);
    this.#frames = new IntList(count === 1 ? 16 : count * FRAME.fields * 2);
  }

  get data(): Int32Array {
    return this.#frames.data;
  }

  name(frame: number): number {
    return this.#frames.data[frame + FRAME.name];
  }
  file(frame: number): number {
    return this.#frames.data[frame + FRAME.file];
  }
  line(frame: number): number {
    return this.#frames.data[frame + FRAME.line];
  }
  column(frame: number): number {
    return this.#frames.data[frame + FRAME.column];
  }
  discriminator(frame: number): number {
    return this.#frames.data[frame + FRAME.discriminator];
  }
  caller(frame: number): number {
    return this.#frames.data[frame + FRAME.caller];
  }
  entry(frame: number): number {
    return this.#frames.data[frame + FRAME.entry];
  }

  /** Adds a frame with no place in the source as yet, and returns where it starts. */
  add(name: number, caller: number, entry: number): number {
    const frame = this.#frames.extend(FRAME.fields);
    const data = this.#frames.data;
    data[frame + FRAME.name] = name;
    data[frame + FRAME.caller] = caller;
    data[frame + FRAME.entry] = entry;
    return frame;
  }

  setPlace(frame: number, file: number, line: number, column: number, discriminator: number): void {
    const data = this.#frames.data;
    data[frame + FRAME.file] = file;
    data[frame + FRAME.line] = line;
    data[frame + FRAME.column] = column;
    data[frame + FRAME.discriminator] = discriminator;
  }
}
