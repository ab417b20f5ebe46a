import { addWarning, ObjscopeError, tolerate } from "../../bytes/error.ts";
import { checkInterrupt } from "../../bytes/interrupt.ts";
import type { DwarfFile } from "./file.ts";
import { Unit } from "./unit.ts";
import { MIN_HEADER_BYTES, readUnitHeader, type UnitHeader } from "./unit_header.ts";

/**
 * The units of one file. Each is opened on first use, and headers are scanned only as far as a lookup
 * needs.
 */
export class UnitList {
  readonly #opened = new Map<number, Unit>();
  readonly #headers: UnitHeader[] = [];
  /** Where the scan of headers goes on. */
  #scannedTo = 0;

  constructor(
    readonly file: DwarfFile,
    /** The file into which dwz moved what several binaries share. */
    readonly supplementary: () => UnitList | undefined,
    /** For a split file: the unit in the binary, which holds its addresses. */
    readonly skeleton?: Unit,
  ) {}

  /** The unit that starts at `offset`. */
  at(offset: number): Unit {
    let unit = this.#opened.get(offset);
    if (!unit) {
      const header = readUnitHeader(this.file, offset);
      if (typeof header === "string") return this.file.section("info").fail(offset, header);
      this.#opened.set(offset, unit = new Unit(this, header));
    }
    return unit;
  }

  /** The unit that holds `offset`. */
  containing(offset: number): Unit {
    const headers = this.#scan(() => this.#scannedTo > offset);
    let after = 0;
    for (let to = headers.length; after < to;) {
      const middle = (after + to) >>> 1;
      if (headers[middle].offset <= offset) after = middle + 1;
      else to = middle;
    }
    const header = headers[after - 1];
    if (header && offset < header.offset + header.size) return this.at(header.offset);
    return this.file.section("info").fail(offset, "a reference leads outside every unit");
  }

  /** Calls `visit` for each unit that may have code. A damaged unit is skipped with a warning. */
  forEach(visit: (unit: Unit) => void): void {
    for (const { offset, isTypeUnit } of this.headers()) {
      checkInterrupt();
      if (isTypeUnit) continue;
      tolerate(this.file.context.warnings, () => visit(this.at(offset)));
    }
  }

  headers(): UnitHeader[] {
    return this.#scan(() => false);
  }

  /** The header at a position in `headers()`. */
  headerAt(position: number): UnitHeader | undefined {
    return this.#scan(() => this.#headers.length > position)[position];
  }

  /** Scanning further than needed would inflate all of a compressed section. */
  #scan(isEnough: () => boolean): UnitHeader[] {
    const info = this.file.section("info");
    const headers = this.#headers;
    for (
      let offset = this.#scannedTo;
      !isEnough() && offset + MIN_HEADER_BYTES <= info.size;
      this.#scannedTo = offset
    ) {
      const header = this.#opened.get(offset)?.header ?? readUnitHeader(this.file, offset);
      if (typeof header !== "string") {
        headers.push(header);
        offset += header.size;
      } else if (info.peek(offset, 4).every((byte) => byte === 0)) {
        offset = this.#afterZeros(offset); // Padding, or a unit that the linker blanked.
      } else {
        const place = { path: info.path, section: info.name, offset };
        addWarning(this.file.context.warnings, new ObjscopeError("malformed", header, place).message);
        // The previous unit's size may be what is wrong, so search from inside that unit.
        offset = this.#nextPlausible((headers.at(-1)?.offset ?? offset) + MIN_HEADER_BYTES, offset);
      }
    }
    return headers;
  }

  /** The first word from `offset` on that is not zero. */
  #afterZeros(offset: number): number {
    const info = this.file.section("info");
    while (offset + 4 <= info.size) {
      checkInterrupt();
      const bytes = info.peek(offset, Math.min(info.size - offset, 4096));
      let zeros = 0;
      while (zeros < bytes.length && bytes[zeros] === 0) zeros++;
      offset += zeros & ~3;
      if (zeros < bytes.length) break;
    }
    return offset;
  }

  /** Finds the chain of units again after damage: a good header that leads to another, or to the end. */
  #nextPlausible(from: number, damaged: number): number {
    const info = this.file.section("info");
    for (let offset = from; offset + MIN_HEADER_BYTES <= info.size; offset++) {
      if (offset % 0x10000 === 0) checkInterrupt();
      const header = readUnitHeader(this.file, offset);
      if (typeof header === "string") continue;
      const end = offset + header.size;
      this.file.context.spend(256, info, damaged);
      if (end === info.size || typeof readUnitHeader(this.file, end) !== "string") return offset;
    }
    return info.size;
  }
}
