import { type AddressRange, halvesOf } from "../bytes/address.ts";
import { tolerate } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { FrameTable } from "../symbol/frame_table.ts";
import { CodeMap } from "./read/code_map.ts";
import { DecodedUnit } from "./lines/decoded_unit.ts";
import { Context } from "./read/context.ts";
import { DwarfFile, type DwarfSections } from "./read/file.ts";
import { IntList } from "../bytes/tables/int_list.ts";
import { NOT_FOUND, type RangeIndex } from "./lines/range_index.ts";
import { type SplitFinder, SplitUnits } from "./read/split.ts";
import { UnitFinder } from "./lines/unit_finder.ts";
import { UnitGroups } from "./lines/unit_groups.ts";
import { UnitList } from "./read/unit_list.ts";

/** The sections and companion files from which a binary's DWARF is read. */
export interface DwarfInput extends DwarfSections, SplitFinder {
  /** The executable sections. Debug information for any other address describes code that was dropped. */
  readonly code: readonly AddressRange[];
  /** An address in the debug sections minus the same address as callers give it. */
  readonly bias: bigint;
  /** The file that .gnu_debugaltlink or .debug_sup names. */
  findSupplementary(): DwarfSections | undefined;
}

/** Bytes of decoded units, and of .debug_info itself, that stay cached between lookups. */
const CACHE_BYTES = 96 << 20;
const ENTRY_BYTES = 256 << 20;
/** Cache decoded units for lookups of up to this many addresses: such callers usually ask again. */
const FEW_ADDRESSES = 256;

/** Source lines and inlined calls by address. Only the units that are asked about are decoded. */
export class Dwarf {
  readonly units: UnitList;
  readonly context: Context;
  readonly finder: UnitFinder;
  readonly #addresses: CodeMap;
  readonly splitUnits: SplitUnits;
  /** Decoded units by offset, the least recently used first. */
  readonly #cache = new Map<number, DecodedUnit>();
  #cachedBytes = 0;

  /** Damage is reported in `warnings`, and lookups that do not touch it still work. */
  constructor(input: DwarfInput, warnings: string[]) {
    const biased = input.code.map(({ start, end }) => ({ start: start + input.bias, end: end + input.bias }));
    const context = this.context = new Context(new CodeMap(biased, { path: input.path }), warnings);
    this.#addresses = new CodeMap(input.code, { path: input.path });
    let shared: UnitList | null | undefined;
    const supplementary = () => {
      if (shared === undefined) {
        const sections = input.findSupplementary();
        shared = sections ? new UnitList(DwarfFile.of(context, sections), () => undefined) : null;
      }
      return shared ?? undefined;
    };
    this.units = new UnitList(DwarfFile.of(context, input), supplementary);
    this.finder = new UnitFinder(this.units);
    this.splitUnits = new SplitUnits(input);
  }

  /** The frames of each address. Many are answered unit by unit, in one pass over the file. */
  frames(addresses: BigUint64Array): FrameTable {
    const count = addresses.length;
    const table = new FrameTable(count, this.context.strings);
    const sorted = new BigUint64Array(count);
    const live = this.#addresses.pairWithKeys(halvesOf(addresses), new Int32Array(sorted.buffer));
    if (live === 0) return table;
    this.#startLookup();
    const isKept = count <= FEW_ADDRESSES;
    const pairs = new Int32Array(sorted.subarray(0, live).sort().buffer, 0, live * 2);
    const unlisted = this.#resolve(pairs, this.finder.listed, table, isKept);
    if (unlisted.length > 0) this.#resolve(unlisted, this.finder.stated, table, isKept);
    return table;
  }

  addressOf(key: number): bigint {
    return this.#addresses.address(key);
  }

  /** The decoded unit that has the code at an address. */
  unitAt(address: bigint): DecodedUnit | undefined {
    const key = this.#addresses.key(Number(address >> 32n) | 0, Number(address & 0xffffffffn) | 0);
    this.#startLookup();
    const offset = key < 0 ? undefined : this.finder.find(key);
    return offset === undefined ? undefined : this.decode(offset, true);
  }

  /**
   * Decodes the unit at `offset`. Unless `isKept` caches it, the result is valid only until the next call.
   */
  decode(offset: number, isKept: boolean): DecodedUnit | undefined {
    let decoded = this.#cache.get(offset);
    if (decoded) this.#cache.delete(offset);
    else {
      const unit = tolerate(this.context.warnings, () => this.units.at(offset));
      decoded = unit && new DecodedUnit(unit, this.splitUnits, isKept);
      if (!decoded || !isKept) return decoded;
      this.#cachedBytes += decoded.byteCount;
      this.#evict();
    }
    this.#cache.set(offset, decoded);
    return decoded;
  }

  #evict(): void {
    for (const [offset, { byteCount }] of this.#cache) {
      if (this.#cachedBytes <= CACHE_BYTES) return;
      this.#cache.delete(offset);
      this.#cachedBytes -= byteCount;
    }
  }

  #startLookup(): void {
    this.context.startLookup();
    const info = tolerate(this.context.warnings, () => this.units.file.section("info"));
    if (info && info.loadedBytes > ENTRY_BYTES) info.unload();
  }

  /**
   * Looks up pairs of an address's index and its key. Returns the pairs for which `units` has no usable unit.
   */
  #resolve(pairs: Int32Array, units: RangeIndex, table: FrameTable, isKept: boolean): Int32Array {
    const groups = new UnitGroups(pairs, units);
    const unanswered = new IntList();
    for (const [number, runs] of groups.inOrder(this.finder.offsets)) {
      checkInterrupt();
      // The addresses without a unit come first.
      if (unanswered.length > 0) this.finder.readStatedUpTo(this.finder.offsets[number]);
      const decoded = number === NOT_FOUND ? undefined : this.decode(this.finder.offsets[number], isKept);
      if (!decoded) groups.addPairs(runs, unanswered);
      else {
        decoded.resolve(groups.queriesOf(runs), table);
        groups.giveAnswers(runs, table.innermost);
      }
    }
    // Pairs from damaged units were added in file order, so sort by key again.
    return new Int32Array(new BigUint64Array(unanswered.copy().buffer).sort().buffer);
  }
}
