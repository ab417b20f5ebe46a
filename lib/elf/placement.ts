import type { Elf } from "./elf.ts";
import type { Section } from "./sections.ts";

/**
 * The address of each section, by index. A relocatable object has every section at 0, so its loaded
 * sections are given places one after another, with .text first: an address then names one section.
 */
export function sectionAddresses(elf: Elf): bigint[] {
  const sections = elf.sections();
  const addresses = sections.map(({ address }) => address);
  if (elf.header.type !== "REL") return addresses;
  const rank = ({ name, flags }: Section) => name === ".text" ? 0 : flags.includes("X") ? 1 : 2;
  const loaded = sections.filter(({ flags }) => flags.includes("A")).sort((a, b) => rank(a) - rank(b));
  let next = 0n;
  for (const { index, size } of loaded) {
    addresses[index] = next;
    next = BigInt.asUintN(64, (next + BigInt(size) + 15n) & ~15n);
  }
  return addresses;
}
