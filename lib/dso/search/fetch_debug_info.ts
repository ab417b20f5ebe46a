import { type ErrorPlace, ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { Elf } from "../../elf/elf.ts";
import { download } from "../../host/debuginfod/client.ts";
import {
  debuginfodSettings,
  isRecentMiss,
  rememberMiss,
  type Server,
  serversOf,
} from "../../host/debuginfod/settings.ts";
import { fileSource } from "../../host/file.ts";
import { debuginfodCache } from "../../host/local_system.ts";
import { type Dso, internalsOf } from "../dso.ts";
import { hasDwarf, hasSymtab, isSameBuildId } from "./search.ts";

/** Options of `fetchDebugInfo`. The defaults are elfutils': DEBUGINFOD_URLS, _TIMEOUT and _MAXSIZE. */
export interface FetchOptions {
  /** Servers, tried in this order. They are asked even if the cache remembers a miss. */
  readonly urls?: readonly string[];
  /** What to fetch: the debug file, which is the default, or the binary. */
  readonly artifact?: "debuginfo" | "executable";
  /** How long a server may stay silent. */
  readonly timeoutMs?: number;
  readonly maxBytes?: number;
  /** `total` is null when the server does not give it. */
  readonly onProgress?: (received: number, total: number | null) => void;
}

type Artifact = NonNullable<FetchOptions["artifact"]>;

/**
 * Downloads the debug file for a DSO or a build id from a debuginfod server, and returns its path. The file
 * goes into the cache that gdb uses, and the DSO uses it from then on. The supplementary file that dwz makes is fetched too. This is the only call that uses the
 * network.
 */
export async function fetchDebugInfo(target: Dso | string, options: FetchOptions = {}): Promise<string> {
  if (typeof target === "string") return fetchArtifact(target.toLowerCase(), options, {});
  const internals = internalsOf(target);
  const fetch = async (buildId: string | null, mayBePackage?: boolean) => {
    const path = await fetchArtifact(buildId, options, { path: target.path }, mayBePackage);
    internals.searchAgain();
    return path;
  };
  if (options.artifact === "executable") return fetch(target.buildId);
  const before = internals.missingDwarf;
  if (before.supplementaryId && !before.lacksSplitUnits) return fetch(before.supplementaryId);
  const path = await fetch(target.buildId, before.lacksSplitUnits);
  const { supplementaryId } = internals.missingDwarf;
  // Without the supplementary file there are still lines, and the DSO warns that it is missing.
  await (supplementaryId && fetch(supplementaryId).catch((error) => {
    if (!(error instanceof ObjscopeError)) throw error;
  }));
  return path;
}

/**
 * The protocol has no request for split DWARF. By LLVM's convention, a server may give a binary's .dwp as its
 * debug file; `mayBePackage` accepts one, which has no build id but is checked unit by unit when it is read.
 */
async function fetchArtifact(
  buildId: string | null,
  options: FetchOptions,
  place: ErrorPlace,
  mayBePackage = false,
): Promise<string> {
  if (buildId === null) {
    throw new ObjscopeError("not-found", "it has no build id to ask a debuginfod server for", place);
  }
  if (!/^([0-9a-f]{2})+$/.test(buildId)) {
    throw new ObjscopeError("usage", `Cannot use "${buildId}" as a build id: expected pairs of hex digits`);
  }
  const cache = debuginfodCache();
  if (!cache) throw new ObjscopeError("usage", "Cannot keep a download: set HOME or DEBUGINFOD_CACHE_PATH");
  const artifact = options.artifact === "executable" ? "executable" : "debuginfo";
  const destination = `${cache}/${buildId}/${artifact}`;
  if (!unlessUnreachable(() => verify(destination, destination, buildId, artifact, mayBePackage))) {
    // The cache is shared with other clients, so its misses are those of DEBUGINFOD_URLS alone.
    const sharesMisses = options.urls === undefined;
    if (sharesMisses && isRecentMiss(cache, destination)) {
      const cause = `no server had its ${artifact} a short while ago: delete ${destination} to ask again now`;
      throw new ObjscopeError("not-found", cause, place);
    }
    const failures = await downloadFromAny(artifact, destination, buildId, options, mayBePackage);
    if (failures) {
      const code = failures.find((failure) => failure.code !== "not-found")?.code ?? "not-found";
      if (sharesMisses && code === "not-found") rememberMiss(destination);
      throw new ObjscopeError(
        code,
        `no server gave its ${artifact}: ${failures.map(({ message }) => message).join("; ")}`,
        place,
      );
    }
  }
  return destination;
}

/** Each server's failure, or undefined once one has given the file. */
export async function downloadFromAny(
  artifact: Artifact | `source${string}`,
  destination: string,
  buildId: string,
  options: FetchOptions,
  mayBePackage = false,
): Promise<ObjscopeError[] | undefined> {
  const settings = debuginfodSettings();
  const servers = serversOf(options.urls ?? settings.urls);
  if (servers.length === 0) {
    throw new ObjscopeError("usage", "Cannot fetch debug files: DEBUGINFOD_URLS names no server");
  }
  const ask = async (server: Server) => {
    const name = `${server.name}/buildid/${buildId}/${artifact}`;
    if (server.needsSignature) {
      const cause = "not asked: ima:enforcing needs IMA signatures checked, which objscope cannot do";
      throw new ObjscopeError("unsupported", cause, { path: name });
    }
    if (!server.url) throw new ObjscopeError("malformed", "not a valid URL", { path: name });
    const maxBytes = options.maxBytes ?? settings.maxBytes;
    const headers = new Headers(settings.headers);
    if (server.authorization && !headers.has("authorization")) {
      headers.set("authorization", server.authorization);
    }
    if (Number.isSafeInteger(maxBytes)) headers.set("x-debuginfod-maxsize", `${maxBytes}`);
    await download({
      url: `${server.url}/buildid/${buildId}/${artifact}`,
      name,
      headers,
      destination,
      timeoutMs: options.timeoutMs ?? settings.timeoutMs,
      maxTimeMs: settings.maxTimeMs,
      maxBytes: maxBytes ?? LIMITS.downloadBytes,
      onProgress: options.onProgress,
      verify: (path) =>
        (artifact === "debuginfo" || artifact === "executable") &&
        verify(path, name, buildId, artifact, mayBePackage),
    });
  };
  const failures = new Map<Server, ObjscopeError>();
  for (let round = 0, left = servers; round <= settings.retries && left.length > 0; round++) {
    for (const server of left) {
      try {
        return void await ask(server);
      } catch (error) {
        if (!(error instanceof ObjscopeError)) throw error;
        failures.set(server, error);
      }
    }
    // Only a failure of the network or of the server may pass by itself.
    left = left.filter((server) => failures.get(server)!.code === "io");
  }
  return [...failures.values()];
}

/** Opening reads the section headers, which end the file, so a cut-off one fails too. */
function verify(
  path: string,
  name: string,
  buildId: string,
  artifact: Artifact,
  mayBePackage: boolean,
): true {
  const elf = new Elf(fileSource(path, { name }));
  if (mayBePackage && elf.section(".debug_cu_index")) return true;
  const wrong = (cause: string) => new ObjscopeError("malformed", `wrong content: ${cause}`, { path: name });
  if (!elf.buildId || !isSameBuildId(elf.buildId, buildId)) {
    throw wrong(`its build id is ${elf.buildId ?? "absent"}`);
  }
  // The stripped binary has the same build id. If it were cached, the real debug file would never be fetched.
  // A supplementary file may have nothing but strings.
  if (artifact === "debuginfo" && !hasSymtab(elf) && !hasDwarf(elf) && !elf.section(".debug_str")) {
    throw wrong("it is stripped");
  }
  return true;
}
