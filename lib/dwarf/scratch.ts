import { RangeList } from "./lines/range_index.ts";
import { ScopeScratch } from "./lines/scopes.ts";
import { LineScratch } from "./lines/table.ts";
import { AbbreviationScratch } from "./read/abbreviations.ts";
import { EntryReader } from "./read/entry.ts";
import { RangeScratch } from "./read/ranges.ts";
import { Scanner } from "./read/scanner.ts";

/**
 * Buffers and readers that the decoders reuse, so that decoding a unit allocates little. Each belongs to the
 * function named beside it, and what that function returns in it is valid until its next call for this binary.
 */
export class Scratch {
  /** `Unit`'s constructor: reads the root entry. */
  readonly rootReader: EntryReader = new EntryReader();
  /** `DecodedUnit.entries`: walks a unit's entries. */
  readonly unitReader: EntryReader = new EntryReader();
  /** `readOrigin`: follows a reference in the middle of such a walk. */
  readonly originReader: EntryReader = new EntryReader();
  /** `Unit.tableEntry`: reads one entry of an address or offset table. */
  readonly tableScanner: Scanner = new Scanner(new Uint8Array(), true);
  /** `indexFunctions`: collects the address ranges of a unit's functions. */
  readonly functionRanges: RangeList = new RangeList();
  /** `abbreviationsAt`. */
  readonly abbreviations: AbbreviationScratch = new AbbreviationScratch();
  /** `rangesOf`. */
  readonly ranges: RangeScratch = new RangeScratch();
  /** `runLineProgram`. */
  readonly lines: LineScratch = new LineScratch();
  /** `findScopes`. */
  readonly scopes: ScopeScratch = new ScopeScratch();
}
