import { LIMITS } from "../../bytes/limits.ts";
import { StringPool } from "../../symbol/string_pool.ts";
import { Scratch } from "../scratch.ts";
import type { CodeMap } from "./code_map.ts";
import type { DebugSection } from "./section.ts";

/** The state of reading one binary's DWARF, shared by its debug, supplementary and split files. */
export class Context {
  readonly strings: StringPool = new StringPool();
  readonly scratch: Scratch = new Scratch();
  /** Bytes of all the sections opened so far. */
  inputBytes = 0;
  #work = 0;

  constructor(readonly code: CodeMap, readonly warnings: string[]) {}

  /** Resets the budget of `spend`, which applies to one lookup at a time. */
  startLookup(): void {
    this.#work = 0;
  }

  /** Counts bytes decoded. Any number of entries may point at one long table, so the total is capped. */
  spend(bytes: number, section: DebugSection, offset: number): void {
    this.#work += bytes;
    if (this.#work > this.#allowance()) this.#refuse(section, offset);
  }

  /** Caps the bytes of the strings kept so far, since they may all be suffixes of one long string. */
  checkStrings(section: DebugSection, offset: number): void {
    if (this.strings.byteCount > Math.min(this.#allowance(), LIMITS.dwarfStringBytes)) {
      this.#refuse(section, offset);
    }
  }

  #allowance(): number {
    return LIMITS.dwarfFreeBytes + this.inputBytes * LIMITS.nameReuse;
  }

  #refuse(section: DebugSection, offset: number): never {
    section.fail(offset, `tables overlap past the nameReuse limit of ${LIMITS.nameReuse}`, "limit");
  }
}
