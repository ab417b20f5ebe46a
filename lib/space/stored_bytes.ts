// Which bytes of a binary's file may stand in for memory that cannot be read.
import type { Dso } from "../dso/dso.ts";

/**
 * How many bytes from a file offset, up to `length`, hold what the running code sees. That rules out writable
 * sections even where the mapping is read-only: the loader relocates some, and then protects them.
 */
export function constantLength(dso: Dso, offset: bigint, length: number): number {
  const elf = dso.elf!;
  const sections = elf.sections().filter(({ type, flags }) => type !== "NOBITS" && flags.includes("A"));
  const written = sections.length > 0
    // A kernel's .rodata is marked writable because of one part, which is taken separately.
    ? sections.filter(({ name, flags }) => flags.includes("W") && name !== ".rodata")
      .map(({ fileOffset, size }) => [BigInt(fileOffset), BigInt(fileOffset) + BigInt(size)])
    : elf.segments().filter(({ type, flags }) => type === "LOAD" && flags.includes("W"))
      .map(({ fileOffset, fileSize }) => [BigInt(fileOffset), BigInt(fileOffset) + BigInt(fileSize)]);
  const isKernel = sections.some(({ name, flags }) => name === ".rodata" && flags.includes("W"));
  for (const [start, end] of [...written, ...isKernel ? writtenDuringBoot(dso) : []]) {
    if (offset < end) length = Math.min(length, Math.max(0, Number(start - offset)));
  }
  return length;
}

/** The file offsets of a kernel's `__ro_after_init` variables. */
function writtenDuringBoot(dso: Dso): bigint[][] {
  const [start, end] = ["__start_ro_after_init", "__end_ro_after_init"].map((name) => dso.findSymbol(name));
  const offset = start && dso.offsetOfAddress(start.address);
  return offset && end ? [[offset, offset + end.address - start.address]] : [];
}
