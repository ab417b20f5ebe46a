import { viewOf } from "../../bytes/source.ts";
import { MODE, type NamedLocation, type RawSample } from "../stream/events.ts";

/**
 * Time that has no stack gets one of these names as its only frame. The first four are in the order of
 * ACTIVITY.
 */
const NAMES = ["[running]", "[preempted]", "[blocked]", "[records lost]", "[not started yet]"];
export const NOT_STARTED = 4;

export const PLACEHOLDERS: readonly NamedLocation[] = NAMES.map((name) => ({
  name,
  hasSymbol: true,
  dso: "[unknown]",
  buildId: null,
  address: null,
  kind: "kernel",
  isInlined: false,
  source: [],
}));

export function setPlaceholder(sample: RawSample, index: number): void {
  sample.depth = sample.registerAbi = 0;
  sample.push(0, index, MODE.named);
}

/**
 * A copy of a sample's stack, which outlives the reader's buffer. Its arrays are reused for the next stack.
 */
export class HeldStack {
  /** 0 if it holds nothing. */
  depth = 0;
  #addresses = new Int32Array(0);
  #flags = new Uint8Array(0);
  /** The registers, and after them the saved user stack. */
  #saved = new Uint8Array(0);
  #view = viewOf(this.#saved);
  #registerAbi = 0;
  #registerMask = 0n;
  #stackAt = 0;
  #stackBytes = 0;

  hold(sample: RawSample): void {
    const { depth, view, registersAt, stackAt, stackBytes, addresses, flags } = sample;
    if (depth > this.#flags.length) {
      [this.#addresses, this.#flags] = [new Int32Array(4 * depth), new Uint8Array(2 * depth)];
    }
    for (let index = 0; index < depth; index++) {
      this.#addresses[2 * index] = addresses[2 * index];
      this.#addresses[2 * index + 1] = addresses[2 * index + 1];
      this.#flags[index] = flags[index];
    }
    this.depth = depth === 1 && (addresses[0] | addresses[1]) === 0 ? 0 : depth;
    if ((this.#registerAbi = sample.registerAbi) === 0) return;
    const length = stackAt + stackBytes - registersAt;
    if (length > this.#saved.length) this.#view = viewOf(this.#saved = new Uint8Array(length));
    this.#saved.set(new Uint8Array(view.buffer, view.byteOffset + registersAt, length));
    this.#registerMask = sample.registerMask;
    this.#stackAt = stackAt - registersAt;
    this.#stackBytes = stackBytes;
  }

  giveTo(sample: RawSample): void {
    const { addresses, flags } = sample;
    for (let index = 0; index < this.depth; index++) {
      addresses[2 * index] = this.#addresses[2 * index];
      addresses[2 * index + 1] = this.#addresses[2 * index + 1];
      flags[index] = this.#flags[index];
    }
    sample.depth = this.depth;
    sample.view = this.#view;
    sample.registerAbi = this.#registerAbi;
    sample.registerMask = this.#registerMask;
    sample.stackAt = this.#stackAt;
    sample.stackBytes = this.#stackBytes;
  }
}
