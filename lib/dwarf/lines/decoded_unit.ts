import { addWarning, isDamage, tolerate } from "../../bytes/error.ts";
import { type FrameTable, NO_FRAME } from "../../symbol/frame_table.ts";
import { NO_STRING } from "../../symbol/string_pool.ts";
import type { EntryReader } from "../read/entry.ts";
import { indexFunctions } from "./functions.ts";
import { LineHeader } from "./header.ts";
import { type LineTable, Row, runLineProgram } from "./table.ts";
import { NOT_FOUND, type RangeIndex } from "./range_index.ts";
import { findScopes, type Queries } from "./scopes.ts";
import type { SplitUnits } from "../read/split.ts";
import type { Unit } from "../read/unit.ts";

/** A unit's line table and index of functions. If one is damaged, the other is still used. */
export class DecodedUnit {
  readonly lineHeader: LineHeader | undefined;
  readonly lines: LineTable | undefined;
  /** The unit that has the entries: the split one, if there is one. */
  readonly body: Unit;
  /** The quick index of functions and the thorough one, as far as they are built. Null for a damaged one. */
  readonly #functions: (RangeIndex | null)[] = [];

  /**
   * Unless `isKept`, the line table stays in scratch memory, and is valid only until the next unit is
   * decoded.
   */
  constructor(readonly unit: Unit, splitUnits: SplitUnits, readonly isKept: boolean) {
    const { warnings } = unit.file.context;
    const header = unit.lineOffset < 0 ? undefined : tolerate(warnings, () => new LineHeader(unit));
    const lines = header && tolerate(warnings, () => runLineProgram(header));
    this.lineHeader = header;
    this.lines = isKept ? lines?.copy() : lines;
    this.body = tolerate(warnings, () => splitUnits.of(unit)) ?? unit;
  }

  /** An estimate of the memory that this unit holds, for the cache. */
  get byteCount(): number {
    const split = this.body === this.unit ? 0 : this.body.header.size * 2;
    return 2048 + (this.lineHeader?.byteCount ?? 0) + (this.lines?.rows.byteLength ?? 0) + split;
  }

  /** The context's reader, opened on this unit's entries. */
  entries(): EntryReader {
    const { info, header: { offset, size } } = this.body;
    const entries = this.unit.file.context.scratch.unitReader;
    return entries.open(this.body, this.isKept ? info.keep(offset, size) : info.borrow(offset, size));
  }

  /** Gives each query its frames, or `NO_FRAME`. */
  resolve(queries: Queries, table: FrameTable): void {
    this.#findFunctions(queries);
    this.#findLines(queries, table);
    const { functions, count } = queries;
    let entries: EntryReader | undefined;
    // A function with several address ranges comes up more than once. Its first walk fills all of its frames.
    for (let query = 0, last = NOT_FOUND; query < count; query++) {
      const start = functions[query];
      if (start === last || start === NOT_FOUND || table.entry(queries.frames[query]) !== 0) continue;
      try {
        entries ??= this.entries();
        findScopes(entries, last = start, this.lineHeader, queries, table);
      } catch (error) {
        this.#warn(error);
      }
    }
  }

  /** The position of each key's function. See `indexFunctions` for `isThorough`. */
  functions(isThorough: boolean): RangeIndex | null {
    if (this.#functions[+isThorough] === undefined) {
      const index = () => indexFunctions(this.entries(), isThorough);
      this.#functions[+isThorough] = tolerate(this.unit.file.context.warnings, index) ?? null;
    }
    return this.#functions[+isThorough];
  }

  /** The thorough index answers only what the quick one misses, so no answer depends on earlier lookups. */
  #findFunctions({ keys, functions, frames: spare, count }: Queries): void {
    const quick = this.functions(false);
    if (!quick) functions.fill(NOT_FOUND, 0, count);
    else if (
      quick.findAll(keys, count, functions) < count && this.functions(true)?.findAll(keys, count, spare)
    ) {
      for (let query = 0; query < count; query++) {
        if (functions[query] === NOT_FOUND) functions[query] = spare[query];
      }
    }
  }

  #findLines({ keys, functions, frames, count }: Queries, table: FrameTable): void {
    const { lines, lineHeader } = this;
    if (lines) lines.findAll(keys, count, frames);
    else frames.fill(NOT_FOUND, 0, count);
    for (let query = 0; query < count; query++) {
      const row = frames[query];
      if (row === NOT_FOUND) {
        frames[query] = functions[query] === NOT_FOUND ? NO_FRAME : table.add(NO_STRING, 0, 0, 0);
      } else {
        const { rows } = lines!;
        const file = lineHeader!.path(rows[row + Row.File]);
        frames[query] = table.add(
          file,
          rows[row + Row.Line],
          rows[row + Row.Column],
          rows[row + Row.Discriminator],
        );
      }
    }
  }

  #warn(error: unknown): void {
    if (!isDamage(error)) throw error;
    addWarning(this.unit.file.context.warnings, error.message);
  }
}
