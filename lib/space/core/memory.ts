import { compareBigints } from "../../bytes/address.ts";
import { countAtMost } from "../../bytes/tables/search.ts";
import { viewOf } from "../../bytes/source.ts";
import type { Elf } from "../../elf/elf.ts";
import { elfSource } from "../../elf/internals.ts";
import type { Segment } from "../../elf/segments.ts";
import type { SpaceMemory } from "../state.ts";
import type { MemoryWindow } from "../../unwind/stack_memory.ts";

const WINDOW_BYTES = 1 << 14;
/** Registers are saved below the address that is asked for first as well as above it. */
const WINDOW_LEAD = 512n;

/** The memory that a core file, or /proc/kcore, holds. */
export class CoreMemory implements SpaceMemory {
  /** In the order of their addresses. */
  readonly segments: readonly Segment[];
  readonly #elf: Elf;

  constructor(elf: Elf) {
    this.#elf = elf;
    this.segments = elf.segments().filter(({ type }) => type === "LOAD")
      .sort((a, b) => compareBigints(a.address, b.address));
  }

  /** The size that the file should have. */
  get fullSize(): number {
    return this.#elf.segments()
      .reduce(
        (most, { fileOffset, fileSize }) => Math.max(most, fileSize && Number(fileOffset) + fileSize),
        0,
      );
  }

  segmentAt(address: bigint): Segment | undefined {
    const { segments } = this;
    const segment =
      segments[countAtMost(segments.length, (position) => segments[position].address, address) - 1];
    return segment && address - segment.address < segment.memorySize ? segment : undefined;
  }

  readSome(address: bigint, length: number): Uint8Array {
    const segment = this.segmentAt(address);
    if (!segment) return new Uint8Array();
    const source = elfSource(this.#elf);
    const inside = Number(address - segment.address);
    const offset = Number(segment.fileOffset) + inside;
    const count = Math.min(length, segment.fileSize - inside, source.size - offset);
    return count > 0 ? source.read(offset, count) : new Uint8Array();
  }

  windowAt(address: number): MemoryWindow | undefined {
    const segment = this.segmentAt(BigInt(address));
    if (!segment) return undefined;
    const early = BigInt(address) - WINDOW_LEAD;
    const start = early > segment.address ? early : segment.address;
    const bytes = this.readSome(start, WINDOW_BYTES);
    return { view: viewOf(bytes), offset: 0, start: Number(start), size: bytes.length };
  }
}
