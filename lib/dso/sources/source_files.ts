import { ObjscopeError, tolerate, unlessUnreachable } from "../../bytes/error.ts";
import { checkLimit } from "../../bytes/limits.ts";
import type { ByteSource } from "../../bytes/source.ts";
import { printsAsSummary } from "../../bytes/summary.ts";
import { decodeText } from "../../bytes/text.ts";
import { type RecordedFile, recordedFile } from "../../dwarf/lines/recorded_files.ts";
import { elfSource } from "../../elf/internals.ts";
import { type Host, hostAt, normalize } from "../../host/host.ts";
import { type Dso, internalsOf } from "../dso.ts";
import type { FetchOptions } from "../search/fetch_debug_info.ts";
import { pathInRoot } from "../search/scope.ts";
import { cachedSourcePath } from "./debuginfod_cache.ts";

/** Where source files are now. */
export interface SourceOptions {
  /** A folder that stands for `/`. Every path resolves inside it. */
  readonly root?: string;
  /** For each folder that the debug information names, the one to look in instead. The longest match wins. */
  readonly sourceMap?: Readonly<Record<string, string>>;
  /** Folders in which a file is looked for by each ending of its recorded path, the longest first. */
  readonly sourceDirs?: readonly string[];
}

/** One line of a source file, without its line end. */
export interface SourceLine {
  readonly line: number;
  readonly text: string;
}

/**
 * Whether a source file is the one that was compiled. It is `verified` by DWARF 5's MD5, by being embedded in
 * the DWARF, or by coming from debuginfod for the build id, and `changed` if the MD5 differs. Without an MD5 it
 * is `newer` if it was modified after the binary, and otherwise `unverified`.
 */
export type SourceState = "verified" | "unverified" | "newer" | "changed" | "missing";

/** The result of the search for one source file. */
export interface SourceFile {
  /** As the debug information has it. */
  readonly path: string;
  /** The file that was read. Null if the source is missing, or is embedded in the DWARF. */
  readonly foundAt: string | null;
  readonly state: SourceState;
  /** Without line ends. Empty if the file is `missing` or `changed`. */
  readonly lines: readonly string[];
}

/** Code that was compiled from a source file. `address` is a link address. */
export interface SourceOrigin {
  readonly dso: Dso;
  readonly address: bigint;
  /** A time by which the code had been built, such as that of a recording, in milliseconds since 1970. */
  readonly builtAt?: number;
}

/** A place where the file may be. `isVouchedFor` says that it was stored for this very build. */
type Candidate = readonly [host: Host, path: string, isVouchedFor?: boolean];

const KEPT_FILES = 256;
const BEST_FIRST: readonly SourceState[] = ["verified", "unverified", "newer", "changed"];

/** The bytes behind each result, for packs. */
const contents = new WeakMap<SourceFile, ByteSource>();

export function contentOf(file: SourceFile): ByteSource | undefined {
  return contents.get(file);
}

/** Finds and reads the source files that frames refer to. */
export class SourceFiles {
  readonly #host: Host;
  readonly #options: SourceOptions;
  readonly #files = new Map<string, SourceFile>();
  /** What each search found, without the text, which is kept only for the latest files. */
  readonly #outcomes = new Map<string, Omit<SourceFile, "lines"> & { readonly buildId?: string | null }>();
  readonly #dsoNumbers = new Map<Dso | undefined, number>();

  /** @internal */
  constructor(options: SourceOptions) {
    this.#host = hostAt(options.root);
    this.#options = options;
  }

  /** A sentence for each file that was asked for and is missing, changed or newer than its binary. */
  get warnings(): string[] {
    const all = [...this.#outcomes.values()];
    const missing = [...new Set(all.filter(({ state }) => state === "missing").map(({ path }) => path))];
    const others = missing.length > 1 ? ` and ${missing.length - 1} more source files were` : " was";
    return [
      ...new Set(
        all.flatMap(({ state, foundAt }) =>
          state === "changed"
            ? `${foundAt} has changed since it was compiled (its MD5 differs), so its text is not shown`
            : state === "newer"
            ? `${foundAt} is newer than the binary, so it may have changed since it was compiled`
            : []
        ),
      ),
      ...missing.slice(0, 1).map((path) =>
        `${path}${others} not found; --source-dir DIR or --source-map OLD=NEW says where the source is now`
      ),
    ];
  }

  /**
   * The source line of a frame, with `context` lines before and after it. Returns null if the file or the
   * line does not exist. With `origin` the file is checked as in `file`, and a changed one gives null.
   */
  around(
    frame: { readonly file: string | null; readonly line: number | null },
    context = 2,
    origin?: SourceOrigin,
  ): SourceLine[] | null {
    if (!Number.isSafeInteger(context) || context < 0) {
      throw new ObjscopeError("usage", `Cannot show ${context} lines of context`);
    }
    const { file, line } = frame;
    const lines = file && line ? this.file(file, origin).lines : [];
    if (!line || line < 1 || line > lines.length) return null;
    const first = Math.max(1, line - context);
    return lines.slice(first - 1, line + context).map((text, index) => ({ line: first + index, text }));
  }

  /**
   * Finds a source file by the path that a frame gives. `origin` is code that was compiled from it. With that,
   * the file is checked against the binary, and is also looked for in the DWARF and in the debuginfod cache.
   *
   * @example
   * openSources({ sourceDirs: ["."] }).file("/build/README.md").foundAt
   */
  file(path: string, origin?: SourceOrigin): SourceFile {
    if (typeof path !== "string") {
      throw new ObjscopeError("usage", "Cannot open that source: expected a path");
    }
    if (!this.#dsoNumbers.has(origin?.dso)) this.#dsoNumbers.set(origin?.dso, this.#dsoNumbers.size);
    const key = `${this.#dsoNumbers.get(origin?.dso)} ${path}`;
    if (!this.#files.has(key)) {
      if (this.#files.size >= KEPT_FILES) this.#files.delete(this.#files.keys().next().value!);
      const file = this.#search(path, origin);
      this.#files.set(key, file);
      this.#outcomes.set(key, {
        path,
        foundAt: file.foundAt,
        state: file.state,
        buildId: origin?.dso.buildId,
      });
    }
    return this.#files.get(key)!;
  }

  /**
   * Asks the debuginfod servers for the files that were looked for so far and are missing, changed or newer.
   * Returns how many arrived. They go into the debuginfod cache, where later searches find them.
   */
  async fetchMissing(options: FetchOptions = {}): Promise<number> {
    const { fetchSource } = await import("./fetch_source.ts");
    let count = 0;
    for (const [key, { path, state, buildId }] of [...this.#outcomes]) {
      if (state === "verified" || state === "unverified" || !buildId) continue;
      if (!await fetchSource(buildId, path, options)) continue;
      this.#files.delete(key);
      this.#outcomes.delete(key);
      count++;
    }
    return count;
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `SourceFiles under ${this.#host.display("/")}`;
  }

  #search(path: string, origin: SourceOrigin | undefined): SourceFile {
    const recorded = origin && recordedIn(origin, path);
    if (recorded?.text) return { path, foundAt: null, state: "verified", lines: splitLines(recorded.text) };
    let best: SourceFile | undefined;
    for (const [host, place, isVouchedFor] of this.#candidates(path, origin?.dso)) {
      const found = unlessUnreachable(() => readSource(host, place));
      if (!found) continue;
      const state = stateOf(found, recorded?.md5, isVouchedFor, origin);
      if (best && BEST_FIRST.indexOf(state) >= BEST_FIRST.indexOf(best.state)) continue;
      const lines = state === "changed" ? [] : splitLines(found.bytes);
      best = { path, foundAt: host.display(place), state, lines };
      contents.set(best, found.source);
      if (state === "verified" || state === "unverified") break;
    }
    return best ?? { path, foundAt: null, state: "missing", lines: [] };
  }

  /** What the user named comes before the recorded path, which may since have been used for another build. */
  *#candidates(path: string, dso: Dso | undefined): Generator<Candidate> {
    const { sourceDirs = [], root } = this.#options;
    const mapped = this.#mapped(path);
    if (mapped !== undefined) yield [this.#host, mapped];
    const cached = dso?.buildId && cachedSourcePath(dso.buildId, path);
    if (cached) yield [hostAt(), cached, true];
    const ownTree = dso && internalsOf(dso).host;
    // A container or a pack has the files of its own binaries.
    if (ownTree && !ownTree.isLocal) yield [ownTree, path];
    const parts = normalize(path).split("/").filter(Boolean);
    for (let first = 0; first < parts.length; first++) {
      for (const folder of sourceDirs) {
        const place = `${folder.replace(/\/+$/, "")}/${parts.slice(first).join("/")}`;
        yield [this.#host, pathInRoot(place, root)];
        if (root !== undefined) yield [hostAt(), place];
      }
    }
    if (mapped === undefined && (!ownTree?.isPack || root !== undefined)) yield [this.#host, path];
  }

  #mapped(file: string): string | undefined {
    const { sourceMap = {}, root } = this.#options;
    const bare = (folder: string) => folder.replace(/\/+$/, "");
    const holds = (old: string) =>
      bare(old) === "." ? !file.startsWith("/") : `${file}/`.startsWith(`${bare(old)}/`);
    const [old] = Object.keys(sourceMap).filter(holds).sort((a, b) => b.length - a.length);
    if (old === undefined) return undefined;
    const rest = bare(old) === "." ? `/${file}` : file.slice(bare(old).length);
    return pathInRoot((sourceMap[old] || ".") + rest, root);
  }
}

function recordedIn({ dso, address }: SourceOrigin, path: string): RecordedFile | undefined {
  const { debugInfo, warnings } = internalsOf(dso);
  return debugInfo && tolerate(warnings, () => recordedFile(debugInfo.dwarf, address, path));
}

function readSource(host: Host, path: string): { source: ByteSource; bytes: Uint8Array } | undefined {
  const source = host.open(path);
  checkLimit("textFileBytes", source.size, "file size", { path });
  // The files of /proc claim to be empty, and may never end.
  return source.size > 0 ? { source, bytes: source.read(0, source.size) } : undefined;
}

function splitLines(bytes: Uint8Array): string[] {
  return decodeText(bytes).replace(/\r?\n$/, "").split(/\r?\n/);
}

function stateOf(
  { source, bytes }: { source: ByteSource; bytes: Uint8Array },
  md5: string | undefined,
  isVouchedFor: boolean | undefined,
  origin: SourceOrigin | undefined,
): SourceState {
  if (md5) return process.getBuiltinModule("node:crypto").hash("md5", bytes) === md5 ? "verified" : "changed";
  if (isVouchedFor) return "verified";
  // A copy of the binary or of its debug file is later than the build, so the earlier time is the closer.
  const times = [origin?.dso.elf, origin?.dso.debugElf].map((elf) => elf && elfSource(elf).modifiedAt);
  const built = Math.min(...[...times, origin?.builtAt].map((time) => time ?? Number.MAX_VALUE));
  return (source.modifiedAt ?? 0) > built ? "newer" : "unverified";
}
