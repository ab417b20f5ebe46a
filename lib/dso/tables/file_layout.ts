import type { Elf } from "../../elf/elf.ts";
import { sectionAddresses } from "../../elf/placement.ts";

/** A run of addresses, and where its bytes are in the file that was mapped. */
export interface Span {
  readonly address: bigint;
  readonly fileOffset: bigint;
  readonly fileSize: number;
  readonly memorySize: number;
}

/** The loadable segments or, in a relocatable object, the loaded sections. */
export function spansOf(elf: Elf): Span[] {
  if (elf.header.type !== "REL") return elf.segments().filter(({ type }) => type === "LOAD");
  const addresses = sectionAddresses(elf);
  return elf.sections().filter(({ flags }) => flags.includes("A")).map((
    { index, type, fileOffset, size },
  ) => (
    { address: addresses[index], fileOffset, fileSize: type === "NOBITS" ? 0 : size, memorySize: size }
  ));
}

/**
 * The mapped file's layout, when only its debug file is at hand. That keeps each segment's address and
 * size but not its offset, so this redoes the linkers' rule: the next offset that is congruent to the address.
 */
export function inferredSpans(debug: Elf): Span[] {
  if (debug.header.type === "REL") return spansOf(debug);
  let next = 0n;
  return debug.segments().filter(({ type }) => type === "LOAD").map(({ address, memorySize, alignment }) => {
    const page = BigInt(alignment || 1);
    const fileOffset = next + ((address - next) % page + page) % page;
    next = fileOffset + BigInt(memorySize);
    return { address, fileOffset, fileSize: memorySize, memorySize };
  });
}

export function spanWithAddress(spans: readonly Span[], address: bigint): Span | undefined {
  return spans.find((span) => address >= span.address && address - span.address < span.memorySize);
}

export function spanWithOffset(spans: readonly Span[], offset: bigint): Span | undefined {
  return spans.find((span) => offset >= span.fileOffset && offset - span.fileOffset < span.fileSize);
}

/** True also where the flags are not known, as for the inferred segments of a debug file. */
export function holdsCode(span: Span): boolean {
  return !("flags" in span) || String(span.flags).includes("X");
}
