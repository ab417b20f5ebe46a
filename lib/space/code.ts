import { unlessUnreachable } from "../bytes/error.ts";
import { internalsOf } from "../dso/dso.ts";
import type { UnwindRow } from "../dwarf/cfi/rows.ts";
import type { Areas } from "./areas.ts";
import type { Image } from "./dso_cache.ts";
import { regionsOf } from "./regions.ts";
import type { Code } from "../unwind/unwind.ts";

interface Placed {
  readonly image: Image;
  readonly bias: number;
}

/** Reads the program's own memory, where the caller has it. */
export type MemoryReader = (address: bigint, length: number) => Uint8Array | undefined;

const CACHED_READS = 20_000;

/** The unwinder's view of one state of a space's mappings. */
export class MappedCode implements Code {
  readonly #areas: Areas;
  readonly #memory: MemoryReader | undefined;
  readonly #placed: (Placed | null)[] = [];
  readonly #reads = new Map<number, Uint8Array | undefined>();
  #last = 0;

  constructor(areas: Areas, memory?: MemoryReader) {
    this.#areas = areas;
    this.#memory = memory;
  }

  rowAt(address: number): UnwindRow | undefined {
    const placed = this.#placedAt(address);
    return placed?.image.rowAt(address - placed.bias);
  }

  isExecutable(address: number): boolean {
    const position = this.#positionOf(address);
    return position >= 0 && this.#areas.at(position).mayExecute;
  }

  functionStart(address: number): number | undefined {
    const placed = this.#placedAt(address);
    const symbol = placed && internalsOf(placed.image.dso).symbols.symbolAt(
      BigInt.asUintN(64, BigInt(address - placed.bias)),
    );
    return symbol && Number(symbol.address) + placed!.bias;
  }

  read(address: number, length: number): Uint8Array | undefined {
    const key = address * 16 + length;
    if (!this.#reads.has(key)) {
      if (this.#reads.size >= CACHED_READS) this.#reads.clear();
      this.#reads.set(key, this.#memory?.(BigInt(address), length) ?? this.#readFile(address, length));
    }
    return this.#reads.get(key);
  }

  biasAt(address: number): bigint {
    return BigInt(this.#placedAt(address)?.bias ?? 0);
  }

  isFileMissing(address: number): boolean {
    const position = this.#positionOf(address);
    const dso = position < 0 ? undefined : this.#areas.at(position).dso;
    return dso !== undefined && internalsOf(dso).request.kind !== "jit" && !dso.elf && !dso.debugElf;
  }

  #readFile(address: number, length: number): Uint8Array | undefined {
    const placed = this.#placedAt(address);
    if (!placed?.image.dso.elf) return undefined;
    return unlessUnreachable(() => placed.image.dso.readAddress(BigInt(address - placed.bias), length));
  }

  #placedAt(address: number): Placed | undefined {
    const position = this.#positionOf(address);
    if (position < 0) return undefined;
    if (this.#placed[position] === undefined) {
      const [region] = this.#areas.at(position).image ? regionsOf(this.#areas, position) : [];
      this.#placed[position] = region && !region.isInert
        ? { image: region.image, bias: Number(region.bias) }
        : null;
    }
    return this.#placed[position] ?? undefined;
  }

  /** Most frames are in the same mapping as the one before. */
  #positionOf(address: number): number {
    const areas = this.#areas;
    for (let low = 0, high = areas.length, probe = this.#last; low < high; probe = (low + high) >>> 1) {
      if (address >= areas.at(probe).high) low = probe + 1;
      else if (address >= areas.at(probe).low) return this.#last = probe;
      else high = probe;
    }
    return -1;
  }
}
