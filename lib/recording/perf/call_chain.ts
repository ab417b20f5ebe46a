import { IS_RETURN, MODE, type PackedCallers, type RawSample } from "../events.ts";

// The PERF_CONTEXT_ marks in a call chain are small negative numbers.
const LOWEST_MARK = -4095;
const USER_MARK = -512;
const GUEST_MARK = -2048;
const MODE_OF_MARK = new Map<number, number>([
  [-32, MODE.hypervisor],
  [-128, MODE.kernel],
  [-2176, MODE.guestKernel],
  [-2560, MODE.guestUser],
]);

/** The PERF_SAMPLE_CALLCHAIN of the present sample, as it lies in the record. */
export class CallChain implements PackedCallers {
  start = 0;
  end = 0;
  mode = 0;

  constructor(readonly sample: RawSample, readonly littleEndian: boolean) {}

  hashInto(hash: Int32Array): void {
    const { start, end, littleEndian, sample: { view, addresses } } = this;
    let first = hash[0];
    let second = hash[1];
    // After its first mark, a chain repeats the sampled address.
    const repeats = start + 16 <= end &&
      view.getInt32(start + (littleEndian ? 8 : 12), littleEndian) === addresses[0];
    const skipped = repeats ? start + 8 : -1;
    for (let at = start; at < end; at = (at + 8) | 0) {
      if (at === skipped) continue;
      const low = view.getInt32(at, true);
      const high = view.getInt32((at + 4) | 0, true);
      first = (Math.imul((first << 13 | first >>> 19) ^ low, 0x9e3779b1) + high) | 0;
      second = (Math.imul((second << 17 | second >>> 15) ^ high, 0x85ebca6b) + low) | 0;
    }
    hash[0] = first;
    hash[1] = second;
  }

  unpack(): void {
    const { sample, littleEndian, end } = this;
    const { view, addresses, flags } = sample;
    const highAt = littleEndian ? 4 : 0;
    let depth = sample.depth;
    let flag = this.mode;
    // The chain starts with the sampled address again, or with where the CPU had skidded to.
    let repeatsAddress = depth > 0;
    for (let at = this.start; at < end; at += 8) {
      const high = view.getInt32(at + highAt, littleEndian);
      const low = view.getInt32(at + 4 - highAt, littleEndian);
      if (high === -1 && low < 0 && low >= LOWEST_MARK) {
        const mode = low === USER_MARK ? MODE.user : MODE_OF_MARK.get(low);
        if (mode === undefined && low !== GUEST_MARK) break;
        flag = mode ?? flag;
        continue;
      }
      if (!(repeatsAddress && flag === this.mode) && (high | low) !== 0) {
        addresses[2 * depth] = low;
        addresses[2 * depth + 1] = high;
        flags[depth++] = flag;
      }
      repeatsAddress = false;
      flag |= IS_RETURN;
    }
    sample.depth = depth;
    sample.packedCallers = undefined;
  }
}
