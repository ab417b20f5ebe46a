import { unlessUnreachable } from "../../../../lib/bytes/error.ts";
import { openArchive } from "../../../../lib/open/archive.ts";
import { fileKind } from "../../../../lib/open/file_kind.ts";
import { fixture } from "../../../support/run.ts";

export function seeds() {
  return ["gnu.a", "bsd.a", "thin.a", "members.zip", "wide.zip"].map((name) => {
    const bytes = Deno.readFileSync(fixture(`archive/${name}`));
    // The headers lie before each member, and a zip file's directory at the end.
    const ends = openArchive(bytes).members().map(({ fileOffset }) => Number(fileOffset ?? 0));
    const regions = [300, ...ends.filter(Boolean), bytes.length].map((end) => (
      { offset: Math.max(0, end - 200), size: Math.min(end, 200) }
    ));
    return { bytes, regions };
  });
}

export function walk(bytes) {
  fileKind(bytes);
  for (const member of openArchive(bytes).members()) {
    unlessUnreachable(() => [member.toJSON(), member.bytes(), member.elf().symbols()]);
  }
}
