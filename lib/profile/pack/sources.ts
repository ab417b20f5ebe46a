import type { ByteSource } from "../../bytes/source.ts";
import type { Frame } from "../../dso/location.ts";
import { contentOf, type SourceFiles } from "../../dso/sources/source_files.ts";
import { normalize } from "../../host/host.ts";
import { recordedAt, type Session } from "../replay/session.ts";

interface PackedSource {
  /** As the debug information has it, which is where `annotate` will look. */
  readonly path: string;
  readonly source: ByteSource;
  readonly isNewer: boolean;
}

/** The source files of the frames at each site. A file that is known to have changed is left out. */
export function sourcesToPack(
  session: Session,
  framesBySite: ReadonlyMap<number, readonly Frame[]>,
  sources: SourceFiles,
): PackedSource[] {
  const { sites } = session;
  const builtAt = recordedAt(session.source);
  const found = new Map<string, PackedSource | undefined>();
  for (const [site, frames] of framesBySite) {
    const origin = { dso: sites.routineOf(site).binary!.dso, address: sites.addresses[site]!, builtAt };
    for (const { file: path } of frames) {
      if (!path || found.has(path)) continue;
      const file = sources.file(path, origin);
      const source = file.state === "changed" ? undefined : contentOf(file);
      found.set(path, source && { path: normalize(path), source, isNewer: file.state === "newer" });
    }
  }
  return [...found.values()].filter((each) => each !== undefined);
}
