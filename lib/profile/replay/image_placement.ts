import type { Elf } from "../../elf/elf.ts";
import { sectionAddresses } from "../../elf/placement.ts";
import type { ImageEvent } from "../../recording/stream/events.ts";

/** Where a file's code lies at run time: its link addresses plus `bias`. */
export interface PlacedImage {
  readonly path: string;
  readonly start: bigint;
  readonly end: bigint;
  readonly bias: bigint;
}

/** The address that a hwpmc record stands for: that of the first executable segment, rounded down. */
function anchorOf(elf: Elf): bigint {
  const segment = elf.segments().find(({ type, flags }) => type === "LOAD" && flags.includes("X"));
  return segment ? segment.address - segment.address % BigInt(segment.alignment || 1) : 0n;
}

function place(path: string, elf: Elf, bias: bigint): PlacedImage[] {
  const extents = executableExtents(elf);
  if (extents.length === 0) return [];
  const start = extents.reduce((lowest, [each]) => each < lowest ? each : lowest, extents[0][0]);
  const end = extents.reduce((highest, [, each]) => each > highest ? each : highest, 0n);
  return [{ path, start: start + bias, end: end + bias, bias }];
}

function executableExtents(elf: Elf): [bigint, bigint][] {
  const addresses = sectionAddresses(elf);
  const sections = elf.sections().filter(({ flags }) => flags.includes("X"));
  if (sections.length > 0) {
    return sections.map(({ index, size }) => [addresses[index], addresses[index] + BigInt(size)]);
  }
  return elf.segments().filter(({ type, flags }) => type === "LOAD" && flags.includes("X"))
    .map(({ address, memorySize }) => [address, address + BigInt(memorySize)]);
}

/** Places an image, and on exec its interpreter, by the rules of FreeBSD's libpmcstat. */
export function placeImages(
  { path, placement }: ImageEvent,
  elf: Elf,
  open: (path: string) => Elf | undefined,
): PlacedImage[] {
  if ("start" in placement) return place(path, elf, placement.start - anchorOf(elf));
  const interpreterPath = elf.interpreter;
  const interpreter = interpreterPath === null ? undefined : open(interpreterPath);
  if ("programBase" in placement) {
    const bias = interpreter && placement.interpreterBase - anchorOf(interpreter);
    return [
      ...place(path, elf, placement.programBase),
      ...interpreter ? place(interpreterPath!, interpreter, bias!) : [],
    ];
  }
  // An old record has only the entry address, which is the interpreter's if there is one.
  if (interpreterPath === null) return place(path, elf, placement.entry - elf.header.entry);
  return [
    ...place(path, elf, 0n),
    ...interpreter ? place(interpreterPath, interpreter, placement.entry - interpreter.header.entry) : [],
  ];
}
