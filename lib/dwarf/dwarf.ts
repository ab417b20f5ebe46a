import { halvesOf } from "../bytes/address.ts";
import { tolerate } from "../bytes/error.ts";
import { checkInterrupt } from "../bytes/interrupt.ts";
import { orderOfKeys } from "../bytes/sort.ts";
import { type AddressRange, CodeMap } from "./code_map.ts";
import { DecodedUnit } from "./decoded_unit.ts";
import { Context, DwarfFile, type DwarfSections } from "./file.ts";
import { FrameTable, NO_FRAME } from "./frames.ts";
import { NOT_FOUND } from "./range_index.ts";
import type { Queries } from "./scopes.ts";
import { type SplitFinder, SplitUnits } from "./split.ts";
import { UnitFinder } from "./unit_finder.ts";
import { UnitList } from "./unit_list.ts";

/** What reading a binary's DWARF takes. */
export interface DwarfInput extends DwarfSections, SplitFinder {
  /** The executable sections. Debug information for any other address describes code that was dropped. */
  readonly code: readonly AddressRange[];
  /** What the addresses in the sections exceed the ones asked about by. */
  readonly bias: bigint;
  /** The file that .gnu_debugaltlink or .debug_sup names. */
  findSupplementary(): DwarfSections | undefined;
}

/** Bytes of decoded units, and of .debug_info itself, that are kept between questions. */
const CACHE_BYTES = 96 << 20;
/** Up to this many addresses are a question in a conversation, whose units are worth keeping. */
const FEW_ADDRESSES = 256;

/** Source lines and inlined calls by address. Only the units that are asked about are decoded. */
export class Dwarf {
  readonly units: UnitList;
  readonly context: Context;
  readonly #addresses: CodeMap;
  readonly #finder: UnitFinder;
  readonly #splitUnits: SplitUnits;
  /** By offset, the least recently used first. */
  readonly #cache = new Map<number, DecodedUnit>();
  #cachedBytes = 0;

  /** Damage is added to `warnings`, and costs only the answers that depend on it. */
  constructor(input: DwarfInput, warnings: string[]) {
    const biased = input.code.map(({ address, end }) => ({
      address: address + input.bias,
      end: end + input.bias,
    }));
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
    this.#finder = new UnitFinder(this.units);
    this.#splitUnits = new SplitUnits(input);
  }

  /** The frames of each address. Many are answered unit by unit, in one pass over the file. */
  frames(addresses: BigUint64Array): FrameTable {
    const count = addresses.length;
    const table = new FrameTable(count, this.context.strings);
    const halves = halvesOf(addresses);
    const keys = new Int32Array(count);
    const pending: number[] = [];
    for (let index = 0; index < count; index++) {
      keys[index] = this.#addresses.key(halves[2 * index + 1] | 0, halves[2 * index] | 0);
      if (keys[index] >= 0) pending.push(index);
    }
    this.#startQuestion();
    const unlisted = this.#resolve(pending, keys, table, (key) => this.#finder.listed(key));
    if (unlisted.length > 0) this.#resolve(unlisted, keys, table, (key) => this.#finder.stated(key));
    return table;
  }

  addressOf(key: number): bigint {
    return this.#addresses.address(key);
  }

  /** The decoded unit that has the code at an address. */
  unitAt(address: bigint): DecodedUnit | undefined {
    const key = this.#addresses.key(Number(address >> 32n) | 0, Number(address & 0xffffffffn) | 0);
    this.#startQuestion();
    const number = key < 0 ? NOT_FOUND : this.#finder.find(key);
    return number === NOT_FOUND ? undefined : this.decode(this.#finder.offsets[number], true);
  }

  /** Unless `isKept`, the result is valid only until the next call. */
  decode(offset: number, isKept: boolean): DecodedUnit | undefined {
    let decoded = this.#cache.get(offset);
    if (decoded) this.#cache.delete(offset);
    else {
      const unit = tolerate(this.context.warnings, () => this.units.at(offset));
      decoded = unit && new DecodedUnit(unit, this.#splitUnits, isKept);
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

  #startQuestion(): void {
    this.context.startQuestion();
    const info = tolerate(this.context.warnings, () => this.units.file.section("info"));
    if (info && info.loadedBytes > CACHE_BYTES * 4) info.unload();
  }

  /** Answers the addresses with these indexes, and returns those that `unitOf` has no unit for. */
  #resolve(
    indexes: number[],
    keys: Int32Array,
    table: FrameTable,
    unitOf: (key: number) => number,
  ): number[] {
    const count = indexes.length;
    const sortKeys = new Uint32Array(count * 2);
    for (let at = 0; at < count; at++) {
      sortKeys[2 * at] = keys[indexes[at]];
      sortKeys[2 * at + 1] = unitOf(keys[indexes[at]]) + 1;
    }
    const order = count === 1 ? new Uint32Array(1) : orderOfKeys(sortKeys);
    const column = () => new Int32Array(count);
    const queries: Queries = { keys: column(), functions: column(), frames: column(), count: 0 };
    const unanswered: number[] = [];
    for (let from = 0, to = 0; from < count; from = to) {
      checkInterrupt();
      const group = sortKeys[2 * order[from] + 1];
      for (; to < count && sortKeys[2 * order[to] + 1] === group; to++) {
        queries.keys[to - from] = sortKeys[2 * order[to]];
      }
      queries.count = to - from;
      const decoded = group === 0
        ? undefined
        : this.decode(this.#finder.offsets[group - 1], keys.length <= FEW_ADDRESSES);
      decoded?.resolve(queries, table);
      for (let at = from; at < to; at++) {
        if (!decoded) unanswered.push(indexes[order[at]]);
        table.innermost[indexes[order[at]]] = decoded ? queries.frames[at - from] : NO_FRAME;
      }
    }
    return unanswered;
  }
}
