import { type Architecture, architectureNamed } from "../../arch/machines.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { baseName, directoryName, type Host, hostAt, normalize, textOf } from "../../host/host.ts";
import {
  absolutePath,
  debuginfodCache,
  localArchitecture,
  localBuildIdCache,
  localRelease,
} from "../../host/local_system.ts";
import { type DsoType, expand, type Fields, type Pattern } from "./patterns.ts";
import type { DsoRequest, SearchOptions } from "./request.ts";

/** A path to try, in the tree that it belongs to. */
export interface Candidate {
  readonly rule: DsoType;
  readonly host: Host;
  readonly path: string;
}

const SYSTEM_DEBUG_DIR = "/usr/lib/debug";

/** The system that a search is about: its tree, release and architecture, and the caches that may serve it. */
export class SearchScope {
  /** The tree in which the user's own paths and caches lie. It differs from `host` for a container or a pack. */
  readonly userHost: Host;
  /** Known to be the target's. */
  readonly release: string | undefined;
  /** The target runs the kernel that this machine runs. */
  readonly isThisKernel: boolean;

  constructor(
    readonly request: DsoRequest,
    readonly options: SearchOptions,
    readonly host: Host,
    readonly downloads = options.debuginfodCache ?? false,
  ) {
    this.userHost = options.userHost ?? hostAt(options.root);
    const isHere = host.isLocal && !request.guest;
    this.release = options.release ?? (isHere ? localRelease() : recordedRelease(request, host));
    this.isThisKernel = isHere && this.release !== undefined && this.release === localRelease() &&
      architectureNamed(options.arch ?? localArchitecture()).machine ===
        architectureNamed(localArchitecture()).machine;
  }

  /** The target's architecture. This machine's is assumed only for what came from this machine. */
  architecture(isFromHere: boolean): Architecture {
    return architectureNamed(
      this.options.arch ?? (isFromHere && this.isThisKernel ? localArchitecture() : ""),
    );
  }

  /** A path that the user gave. */
  given(rule: DsoType, path: string): Candidate {
    return { rule, host: this.userHost, path: pathInRoot(path, this.options.root) };
  }

  /** Each tree that holds a build-id cache, with the cache's path. */
  caches(): [Host, string][] {
    const { buildIdCache } = this.options;
    if (buildIdCache) return [[this.userHost, pathInRoot(buildIdCache, this.options.root)]];
    const own = this.userHost.isLocal ? localBuildIdCache() : "/.debug";
    const caches: [Host, string][] = this.host.isLocal ? [] : [[this.host, "/.debug"]];
    return own ? [...caches, [this.userHost, own]] : caches;
  }

  *candidates([rule, pattern]: Pattern, binary: Fields): Generator<Candidate> {
    const arch = architectureNamed(this.options.arch ?? localArchitecture()).kernelName;
    const fields = { release: this.release, arch, ...binary };
    for (const [host, place] of this.#places(pattern)) {
      for (const path of expand(pattern, { ...fields, ...place })) {
        // In a cache of an old perf, the link is the binary itself rather than its folder.
        const isOldEntry = rule === "build-id-cache" &&
          unlessUnreachable(() => host.open(directoryName(path)));
        yield { rule, host, path: (isOldEntry ? directoryName(path) : path).replace(/\/{2,}/g, "/") };
      }
    }
  }

  /** A debug file lying directly in one of the user's debug folders. */
  *looseCandidates(binary: Fields): Generator<Candidate> {
    for (const directory of this.options.debugDirs ?? []) {
      for (const name of ["{link}", "{base}.debug", "{base}"].flatMap((pattern) => expand(pattern, binary))) {
        yield this.given(name === binary.link ? "debuglink" : "custom-debuginfo", `${directory}/${name}`);
      }
    }
  }

  #places(pattern: string): [Host, Fields][] {
    if (pattern.includes("{cache}")) return this.caches().map(([host, cache]) => [host, { cache }]);
    if (pattern.includes("{debuginfod}")) {
      return this.userHost.isLocal || this.downloads
        ? [[this.userHost.isLocal ? this.userHost : hostAt(), { debuginfod: debuginfodCache() }]]
        : [];
    }
    if (!pattern.includes("{debugDir}")) return [[this.host, {}]];
    const debugDir = (this.options.debugDirs ?? []).map((directory) =>
      pathInRoot(directory, this.options.root)
    );
    const places: [Host, Fields][] = [[this.userHost, { debugDir }], [this.host, {
      debugDir: SYSTEM_DEBUG_DIR,
    }]];
    // A container's binary may have its debug file on the host. That is safe only if a build id can be checked.
    return pattern.includes("{buildIdPath}")
      ? [...places, [this.userHost, { debugDir: SYSTEM_DEBUG_DIR }]]
      : places;
  }
}

/** A copy of a machine's tree, or a guest's mounted one, may have its /proc. */
function recordedRelease({ kind }: DsoRequest, host: Host): string | undefined {
  if (host.isLocal || !["kernel", "module", "vdso"].includes(kind)) return undefined;
  return textOf(host, "/proc/sys/kernel/osrelease")?.trim() || undefined;
}

/** The path within `root` that the user means. `ROOT/usr/bin/x`, as a shell completes it, is `/usr/bin/x`. */
export function pathInRoot(path: string, root: string | undefined): string {
  if (hostAt(root).isLocal) return path;
  const [whole, top] = [absolutePath(path), absolutePath(root!)];
  return `${whole}/`.startsWith(`${top}/`) ? whole.slice(top.length) || "/" : normalize(path);
}

export function buildIdFields(buildId: string | undefined): Fields {
  if (!buildId) return {};
  // perf pads a shorter id with zeros to 20 bytes, but names files by the real one: 8 or 16 bytes.
  const ids = [
    buildId,
    ...[32, 16].filter((digits) => /^0+$/.test(buildId.slice(digits))).map((n) => buildId.slice(0, n)),
  ];
  return { buildId: ids, buildIdPath: ids.map((id) => `${id.slice(0, 2)}/${id.slice(2)}`) };
}

/** The fields of a binary's path, both as given and with its symbolic links followed. */
export function pathFields(host: Host, path: string): Fields[] {
  const paths = new Set([
    host.isLocal ? absolutePath(path) : normalize(path),
    unlessUnreachable(() => host.realPath(path)),
  ]);
  // With /lib merged into /usr/lib, a package may file its debug data under the other name.
  return [...paths].filter((each) => each !== undefined).map((each) =>
    each.replace(/(\.ko)\.(gz|xz|zst)$/, "$1")
  ).map((
    each,
  ) => ({
    path: each,
    dir: directoryName(each),
    base: baseName(each),
    underUsr: /^\/usr(\/(?:lib|bin|sbin)\w*\/.*)$/s.exec(each)?.[1],
  }));
}
