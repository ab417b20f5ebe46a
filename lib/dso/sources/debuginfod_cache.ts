import { normalize } from "../../host/host.ts";
import { debuginfodCache } from "../../host/local_system.ts";

/** The longest file name that Linux's file systems take, less room for a download's temporary suffix. */
const NAME_BYTES = 200;

/** Where the debuginfod cache keeps a source file. Undefined if there is no cache. */
export function cachedSourcePath(buildId: string, path: string): string | undefined {
  const cache = debuginfodCache();
  const escaped = normalize(path).replaceAll("#", "#_").replaceAll("/", "##");
  return cache && `${cache}/${buildId}/source${escaped.slice(-NAME_BYTES)}`;
}
