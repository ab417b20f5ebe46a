import { tolerate } from "../../bytes/error.ts";
import { CallFrames, openHeader } from "../../dwarf/cfi/call_frames.ts";
import type { FrameSection, PlacedBytes } from "../../dwarf/cfi/entries.ts";
import type { Elf } from "../../elf/elf.ts";
import { elfSource, wordBytesOf } from "../../elf/internals.ts";
import { segmentWithAddress } from "../../elf/segments.ts";

/** A linked file's call frame table, if it has that one. A relocatable object's has no addresses yet. */
export function callFramesOf(
  elf: Elf,
  name: FrameSection["name"],
  warnings: string[],
): CallFrames | undefined {
  if (elf.header.type === "REL") return undefined;
  const format = { name, byteOrder: elf.byteOrder, addressBytes: wordBytesOf(elf), path: elf.path };
  return tolerate(warnings, () => {
    const header = name === ".eh_frame" ? tolerate(warnings, () => headerBytes(elf)) : undefined;
    const frames = elf.section(name)
      ? sectionBytes(elf, name)
      : header && restOfSegment(elf, openHeader(header, format).framesAddress);
    return frames && new CallFrames({ ...format, ...frames }, warnings, header);
  });
}

function sectionBytes(elf: Elf, name: string): PlacedBytes | undefined {
  const section = elf.section(name);
  if (!section || section.type === "NOBITS") return undefined;
  return { data: elf.sectionData(section), address: section.address };
}

function headerBytes(elf: Elf): PlacedBytes | undefined {
  if (elf.section(".eh_frame_hdr")) return sectionBytes(elf, ".eh_frame_hdr");
  const segment = elf.segments().find(({ type, fileSize }) => type === "GNU_EH_FRAME" && fileSize > 0);
  return segment && {
    data: elfSource(elf).read(Number(segment.fileOffset), segment.fileSize, ".eh_frame_hdr"),
    address: segment.address,
  };
}

/** Without section headers nothing gives the size of .eh_frame; its last entry marks the end. */
function restOfSegment(elf: Elf, address: bigint): PlacedBytes | undefined {
  const segment = segmentWithAddress(elf.segments(), address);
  if (!segment) return undefined;
  const skipped = Number(address - segment.address);
  const data = elfSource(elf).read(
    Number(segment.fileOffset) + skipped,
    segment.fileSize - skipped,
    ".eh_frame",
  );
  return { data, address };
}
