#!/usr/bin/env -S objscope run
// What grew between two builds, by section and by symbol: objscope run size_diff.ts OLD NEW
import { demangle, type Elf, openElf, show } from "objscope";

interface Sized {
  readonly name: string;
  readonly size: number;
}

/** Static functions of different files may share a name, so sizes are summed. */
function totals(records: Sized[]): Map<string, number> {
  const sums = new Map<string, number>();
  for (const { name, size } of records) sums.set(name, (sums.get(name) ?? 0) + size);
  return sums;
}

function changes(oldRecords: Sized[], newRecords: Sized[]) {
  const [before, after] = [totals(oldRecords), totals(newRecords)];
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((name) => {
      const [old = 0, now = 0] = [before.get(name), after.get(name)];
      return { change: now - old, old, new: now, name: demangle(name) };
    })
    .filter(({ change }) => change !== 0)
    .sort((a, b) => Math.abs(b.change) - Math.abs(a.change));
}

const loadedSections = (elf: Elf) => elf.sections().filter(({ flags }) => flags.includes("A"));
const definedSymbols = (elf: Elf) => elf.symbols().filter(({ sectionIndex }) => sectionIndex !== null);

if (Deno.args.length !== 2) {
  console.error("usage: size_diff.ts OLD NEW");
  Deno.exit(2);
}
const [oldElf, newElf] = Deno.args.map((path) => openElf(path));
const sections = changes(loadedSections(oldElf), loadedSections(newElf));
const symbols = changes(definedSymbols(oldElf), definedSymbols(newElf));
for (const [title, rows] of [["Sections", sections], ["Symbols", symbols]] as const) {
  console.log(`${title}:`);
  show(rows.length > 0 ? rows : "no change", { rows: 30 });
  console.log();
}
const total = sections.reduce((sum, { change }) => sum + change, 0);
console.log(`Loaded size: ${total > 0 ? "+" : ""}${total} bytes`);
