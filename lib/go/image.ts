import { LIMITS } from "../bytes/limits.ts";
import { viewOf } from "../bytes/source.ts";
import type { Elf } from "../elf/elf.ts";
import { elfSource, wordBytesOf } from "../elf/internals.ts";
import type { Segment } from "../elf/segments.ts";

/** A program's memory as it is before it runs, by link address. */
export class GoImage {
  readonly segments: readonly Segment[];
  readonly #relocated = new Map<Segment, Uint8Array>();

  constructor(readonly elf: Elf) {
    this.segments = elf.segments().filter(({ type }) => type === "LOAD").slice(0, LIMITS.loadSegments);
  }

  /** Up to `length` bytes. There are fewer where the segment ends, and none if no segment has the address. */
  read(address: bigint, length = Infinity): Uint8Array {
    const segment = this.#segmentAt(address);
    if (!segment) return new Uint8Array();
    const skipped = Number(address - segment.address);
    const count = Math.min(length, segment.fileSize - skipped);
    return this.#relocated.get(segment)?.subarray(skipped, skipped + count) ??
      elfSource(this.elf).read(Number(segment.fileOffset) + skipped, count, "Go's function table");
  }

  /** The start of the segment that has an address, or else that address. */
  segmentStart(address: bigint): bigint {
    return this.#segmentAt(address)?.address ?? address;
  }

  /** How many bytes the file stores from an address to the end of its last executable segment. */
  codeBytesFrom(address: bigint): number {
    const last = this.segments.findLast(({ flags }) => flags.includes("X"));
    const bytes = last && this.#segmentAt(address) ? Number(last.address - address) + last.fileSize : 0;
    return Math.min(bytes, elfSource(this.elf).size);
  }

  /** Fills in the pointers of a PIE. Go's own linker and GNU ld store them in the file too, but lld does not. */
  relocate(): void {
    const isLittle = this.elf.byteOrder === "little";
    const wordBytes = wordBytesOf(this.elf);
    for (const { address, addend, type } of this.elf.eachRelocation()) {
      const segment = addend !== null && type.endsWith("_RELATIVE") && this.#segmentAt(address);
      if (!segment) continue;
      const bytes = this.#relocated.getOrInsertComputed(segment, () => this.read(segment.address).slice());
      const at = Number(address - segment.address);
      if (at + wordBytes > bytes.length) continue;
      if (wordBytes === 8) viewOf(bytes).setBigInt64(at, addend, isLittle);
      else viewOf(bytes).setInt32(at, Number(addend), isLittle);
    }
  }

  #segmentAt(address: bigint): Segment | undefined {
    return this.segments.find((each) => address >= each.address && address - each.address < each.fileSize);
  }
}
