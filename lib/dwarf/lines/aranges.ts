import { MAX_KEY } from "../read/code_map.ts";
import type { DwarfFile } from "../read/file.ts";
import { Scanner } from "../read/scanner.ts";

/** Reports the live ranges of .debug_aranges (DWARF 5, section 6.1.2), with the offset of each one's unit. */
export function readAddressRanges(
  file: DwarfFile,
  add: (start: number, end: number, unitOffset: number) => void,
): void {
  const section = file.section("aranges");
  const scanner = new Scanner(section.keep(0, section.size), file.isLittle);
  while (scanner.at + 12 <= section.size) {
    const start = scanner.at;
    const short = scanner.unsigned(4);
    if (short === 0) continue;
    const offsetSize = short === 0xffffffff ? 8 : 4;
    const end = (offsetSize === 8 ? scanner.unsigned(8) : short) + scanner.at;
    section.need(start, end - start, "set of ranges");
    const version = scanner.u16();
    const unitOffset = scanner.unsigned(offsetSize);
    const size = scanner.u8();
    if (version !== 2 || (size !== 8 && size !== 4 && size !== 2) || scanner.u8() !== 0) {
      section.fail(start, "bad header of a set of ranges");
    }
    // A pair of zeros should end the set, but a dropped function can leave one in the middle.
    scanner.at = start + Math.ceil((scanner.at - start) / (2 * size)) * 2 * size | 0;
    while (scanner.at + 2 * size <= end) {
      const key = scanner.key(size, file.context.code);
      const length = scanner.unsigned(size);
      if (key >= 0 && length > 0) add(key, Math.min(key + length, MAX_KEY), unitOffset);
    }
    scanner.at = end;
  }
}
