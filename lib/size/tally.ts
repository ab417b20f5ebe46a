import { checkInterrupt } from "../bytes/interrupt.ts";
import type { FileMap } from "./file_map.ts";
import { type Claim, ClaimWalker } from "./ranges.ts";
import type { SizeKey, SizeRow } from "./report.ts";

/** One row, while bytes are still being added to it. */
export class Tally {
  size = 0;
  memorySize = 0;
  #owners?: Set<object>;
  #children?: Map<string, Tally>;

  /** Adds bytes here, and to one row at each level below. */
  add(labels: readonly Pick<Claim, "name" | "owner">[], size: number, memorySize: number, level = 0): void {
    this.size += size;
    this.memorySize += memorySize;
    if (level === labels.length) return;
    const { name, owner } = labels[level];
    const child = (this.#children ??= new Map()).get(name) ?? new Tally();
    this.#children.set(name, child);
    if (owner) (child.#owners ??= new Set()).add(owner);
    child.add(labels, size, memorySize, level + 1);
  }

  /** Adds each position of a file once, under the claim that each key has on it or else under its section. */
  addFile(map: FileMap, keys: readonly SizeKey[], claimsOf: (key: SizeKey) => readonly Claim[]): void {
    const [sections, loaded] = [new ClaimWalker(map.sections), new ClaimWalker(map.loaded)];
    const walkers = keys.map((key) => key === "section" ? sections : new ClaimWalker(claimsOf(key)));
    const all = [sections, loaded, ...walkers];
    for (let position = 0, count = 0; position < map.end; count++) {
      if (count % 4096 === 0) checkInterrupt();
      const isStored = position < map.fileSize;
      const end = Math.min(
        isStored ? map.fileSize : map.end,
        ...all.map((walker) => walker.nextChange(position)),
      );
      const isLoaded = loaded.at(position) !== undefined;
      const section = sections.at(position)?.name ??
        (isLoaded ? "[loaded, in no section]" : "[padding and unlisted]");
      const rest = { name: section.startsWith("[") ? section : `[section ${section}]` };
      const labels = walkers.map((walker) => walker.at(position) ?? rest);
      this.add(labels, isStored ? end - position : 0, isLoaded ? end - position : 0);
      position = end;
    }
  }

  rows(): SizeRow[] {
    const weight = ({ size, memorySize }: SizeRow) => Math.max(size, memorySize);
    return Array.from(this.#children ?? [], ([name, child]) => ({
      name,
      size: child.size,
      memorySize: child.memorySize,
      count: child.#owners?.size ?? null,
      rows: child.rows(),
    })).sort((a, b) => weight(b) - weight(a) || (a.name < b.name ? -1 : 1));
  }
}
