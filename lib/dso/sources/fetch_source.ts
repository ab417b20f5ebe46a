import { ObjscopeError } from "../../bytes/error.ts";
import { normalize } from "../../host/host.ts";
import { downloadFromAny, type FetchOptions } from "../search/fetch_debug_info.ts";
import { cachedSourcePath } from "./debuginfod_cache.ts";

/** Downloads one source file of a build into the debuginfod cache. Returns false if no server has it. */
export async function fetchSource(buildId: string, path: string, options: FetchOptions): Promise<boolean> {
  const destination = cachedSourcePath(buildId, path);
  if (!destination) {
    throw new ObjscopeError("usage", "Cannot keep a download: set HOME or DEBUGINFOD_CACHE_PATH");
  }
  // The path is normalized first, so that no `..` in it can lead to another of the server's resources.
  const resource = `source${
    normalize(path).toWellFormed().split("/").map(encodeURIComponent).join("/")
  }` as const;
  const failures = await downloadFromAny(resource, destination, buildId, options);
  const failure = failures?.find(({ code }) => code !== "not-found");
  if (failure) throw failure;
  return failures === undefined;
}
