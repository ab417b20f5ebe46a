import type { Cursor } from "../bytes/cursor.ts";
import type { NameReader } from "../bytes/text.ts";

export interface Version {
  readonly name: string;
  /** Whether this file needs the version from another file, rather than defining it. */
  readonly isNeeded: boolean;
}

const VER_FLG_BASE = 1;

/**
 * Symbol versions by their index in .gnu.version. The links between entries only point forward, so the walk
 * cannot loop.
 */
export function readVersions(
  definitions: Cursor | undefined,
  needs: Cursor | undefined,
  names: NameReader,
): Version[] {
  const versions: Version[] = [];
  for (const entry of chain(definitions, 0, 16)) {
    const flags = definitions!.seek(entry + 2).u16();
    const index = definitions!.u16() & 0x7fff;
    const firstName = entry + definitions!.seek(entry + 12).u32();
    const name = names.at(definitions!.seek(firstName).u32());
    // The base entry names the file, not a version.
    if (!(flags & VER_FLG_BASE)) versions[index] = { name, isNeeded: false };
  }
  let count = 0;
  for (const file of chain(needs, 0, 12)) {
    for (const entry of chain(needs, file + needs!.seek(file + 8).u32(), 12)) {
      if (++count > 0x7fff) needs!.fail("more needed versions than there are indexes");
      const index = needs!.seek(entry + 6).u16() & 0x7fff;
      versions[index] ??= { name: names.at(needs!.u32()), isNeeded: true };
    }
  }
  return versions;
}

function* chain(cursor: Cursor | undefined, start: number, nextField: number): Generator<number> {
  if (!cursor || cursor.data.length === 0) return;
  for (let entry = start, step = 1; step !== 0; entry += step) {
    step = cursor.seek(entry + nextField).u32();
    yield entry;
  }
}
