import type { Cursor } from "../bytes/cursor.ts";
import type { NameReader } from "../bytes/text.ts";

export interface Version {
  readonly name: string;
  /** Whether this file needs the version from another file, rather than defining it. */
  readonly isNeeded: boolean;
}

/** A symbol version that a file needs from a library. The loader refuses to run the file without it. */
export interface VersionNeed {
  /** The library's soname, such as `libc.so.6`. */
  readonly library: string;
  /** Such as `GLIBC_2.34`. */
  readonly version: string;
  /** Whether the loader only warns if it is missing. */
  readonly isWeak: boolean;
  /** The symbols that ask for it. A version may have none, as `GLIBC_ABI_DT_RELR` does. */
  readonly symbols: readonly string[];
}

/** A symbol version that a library defines. */
export interface VersionDefinition {
  readonly version: string;
  /** The versions that its version script says it builds on. */
  readonly parents: readonly string[];
  /** The symbols that have it. */
  readonly symbols: readonly string[];
}

/** Where a version is: `index` is what .gnu.version holds for its symbols. */
type Entry<Record> = Omit<Record, "symbols"> & { readonly index: number };

export interface VersionTables {
  readonly definitions: readonly Entry<VersionDefinition>[];
  readonly needs: readonly Entry<VersionNeed>[];
  readonly byIndex: readonly Version[];
}

const VER_FLG_BASE = 1;
const VER_FLG_WEAK = 2;
const INDEX_MASK = 0x7fff;

/** Reads .gnu.version_d and .gnu.version_r. The links between entries only point forward, so no walk can loop. */
export function readVersions(
  defined: Cursor | undefined,
  needed: Cursor | undefined,
  names: NameReader,
): VersionTables {
  const definitions = defined ? readDefinitions(defined, names) : [];
  const needs = needed ? readNeeds(needed, names) : [];
  const byIndex: Version[] = [];
  for (const { index, version } of definitions) byIndex[index] = { name: version, isNeeded: false };
  for (const { index, version } of needs) byIndex[index] ??= { name: version, isNeeded: true };
  return { definitions, needs, byIndex };
}

function readDefinitions(cursor: Cursor, names: NameReader): Entry<VersionDefinition>[] {
  const definitions = [];
  let nameCount = 0;
  for (const entry of chain(cursor, 0, 16)) {
    const flags = cursor.seek(entry + 2).u16();
    const index = cursor.u16() & INDEX_MASK;
    const count = Math.max(1, cursor.u16());
    // Entries may share their names, so the total is bounded apart from the section's size.
    if ((nameCount += count) > 4 * INDEX_MASK) cursor.fail("more version names than there can be");
    const [version, ...parents] = chain(cursor, entry + cursor.seek(entry + 12).u32(), 4).take(count)
      .map((name) => names.at(cursor.seek(name).u32()));
    // The base entry names the file, not a version.
    if (!(flags & VER_FLG_BASE)) definitions.push({ index, version, parents });
  }
  return definitions;
}

function readNeeds(cursor: Cursor, names: NameReader): Entry<VersionNeed>[] {
  const needs = [];
  for (const file of chain(cursor, 0, 12)) {
    const library = names.at(cursor.seek(file + 4).u32());
    for (const entry of chain(cursor, file + cursor.u32(), 12)) {
      if (needs.length >= INDEX_MASK) cursor.fail("more needed versions than there are indexes");
      const isWeak = (cursor.seek(entry + 4).u16() & VER_FLG_WEAK) !== 0;
      const index = cursor.u16() & INDEX_MASK;
      needs.push({ index, library, version: names.at(cursor.u32()), isWeak });
    }
  }
  return needs;
}

function* chain(cursor: Cursor, start: number, nextField: number): Generator<number> {
  if (cursor.data.length === 0) return;
  for (let entry = start, step = 1; step !== 0; entry += step) {
    step = cursor.seek(entry + nextField).u32();
    yield entry;
  }
}
