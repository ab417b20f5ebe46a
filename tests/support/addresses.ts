import { openDso, openElf } from "objscope";
import { seededRandom } from "./random.ts";

export const LIBC = "/lib/x86_64-linux-gnu/libc.so.6";
export const DEBUG_LIBSTDCXX = "/usr/lib/x86_64-linux-gnu/debug/libstdc++.so.6";

/** Seeded addresses in a binary's functions, with every byte as likely as any other. */
export function functionAddresses(path, count, seed = 1) {
  const functions = openElf(openDso(path).debugSearch().symbolFile).symbols()
    .filter(({ type, size, sectionIndex }) => type === "FUNC" && size > 0 && sectionIndex !== null);
  return addressesAmong(functions, count, seed);
}

/** Draws addresses from symbols, in proportion to their size. */
export function addressesAmong(functions, count, seed = 1) {
  const distinct = [...new Map(functions.map((symbol) => [symbol.address, symbol])).values()];
  let total = 0;
  const ends = distinct.map(({ size }) => total += size);
  const random = seededRandom(seed);
  return BigUint64Array.from({ length: count }, () => {
    const byte = random(total);
    let index = 0;
    for (let to = ends.length; index < to;) {
      const middle = (index + to) >> 1;
      if (ends[middle] <= byte) index = middle + 1;
      else to = middle;
    }
    return distinct[index].address + BigInt(ends[index] - 1 - byte);
  });
}

export function addressLines(addresses) {
  return Array.from(addresses, (address) => `0x${address.toString(16)}\n`).join("");
}
