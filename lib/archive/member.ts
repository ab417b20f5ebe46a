import type { ByteSource } from "../bytes/source.ts";

/** One file in an archive, as the archive's reader found it. */
export interface Entry {
  readonly name: string;
  readonly size: number;
  /** Where the member's header starts. This is known at once, while `offset` may have to read the file. */
  readonly headerOffset: number;
  /** Where its bytes start in the archive. Null if they are compressed, or are in another file. */
  readonly offset: number | null;
  /** Opens the member's content. Error messages call it `shownAs`. */
  open(shownAs: string): ByteSource;
}

/** A library may hold several objects of one name, so the second is called `name#2`, and so on. */
export function byDistinctName(entries: readonly Entry[]): Map<string, Entry> {
  const counts = new Map<string, number>();
  const named = new Map<string, Entry>();
  for (const entry of entries) {
    let name;
    do {
      const count = (counts.get(entry.name) ?? 0) + 1;
      counts.set(entry.name, count);
      name = count === 1 ? entry.name : `${entry.name}#${count}`;
    } while (named.has(name));
    named.set(name, entry);
  }
  return named;
}
