import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { type ByteSource, memorySource } from "../../bytes/source.ts";
import { encodeText } from "../../bytes/text.ts";
import { type Dso, internalsOf } from "../../dso/dso.ts";
import { systemIndexPath } from "../../dso/search/indexes.ts";
import type { Found } from "../../dso/search/search.ts";
import { SourceFiles } from "../../dso/sources/source_files.ts";
import { startsLikeElf } from "../../elf/header.ts";
import { elfSource } from "../../elf/internals.ts";
import { HostLog } from "../../host/archive_host.ts";
import { AtomicFile } from "../../host/output/atomic_file.ts";
import { identityOfFile } from "../../host/file_identity.ts";
import { baseName, hostAt, normalize } from "../../host/host.ts";
import { writeTar } from "../../archive/tar.ts";
import { sourceOfInput } from "../../recording/stream/input.ts";
import type { Binary } from "../replay/binary.ts";
import {
  MANIFEST_NAME,
  PACK_FORMAT,
  PACK_VERSION,
  PACKED_KALLSYMS,
  type PackedBinary,
  type PackManifest,
} from "../model/pack_manifest.ts";
import { type ProfileSource, Session } from "../replay/session.ts";
import { sourceFramesOf } from "../model/source_frames.ts";
import { readSampleTable } from "../replay/table_reader.ts";
import { sourcesToPack } from "./sources.ts";

/** Options of a profile's `pack`. */
export interface PackOptions {
  /** Adds the source files of the sampled lines and of their callers. Pass `openSources()` to say where they are. */
  readonly sources?: boolean | SourceFiles;
}

/** What `pack` wrote. */
export interface PackSummary {
  readonly path: string;
  readonly size: number;
  /** The files that went in beside the recording. */
  readonly files: readonly { readonly path: string; readonly size: number }[];
  /** The binaries for which nothing was found. */
  readonly missing: readonly string[];
}

/** The files of a pack, by the paths at which the search will look for them. */
class Contents {
  readonly files = new Map<string, ByteSource>();

  constructor(readonly log: HostLog) {}

  addBinary(binary: Binary): PackedBinary {
    const { dso, keys, trust } = binary;
    const { runtime, symbols, dwarf, lines, index, buildId } = internalsOf(dso).found;
    if (index?.open.isUsable) this.files.set(systemIndexPath(index.open.file.origin.id), index.source);
    const found = [runtime, dwarf, symbols, lines].filter((each) => each !== undefined);
    const files = [...new Set(found.flatMap((each) => this.#addFound(binary, each) ?? []))];
    const { attempts, reason, explanation, advice } = binary.search();
    const search = reason ? { attempts, reason, explanation, advice } : undefined;
    return { keys, buildId, staleBecause: internalsOf(dso).request.staleBecause, trust, files, search };
  }

  #addFound({ key, dso }: Binary, { rule, candidate, elf }: Found): string | undefined {
    // These symbols are inside the binary, or inside its index.
    if (rule === "gnu-debugdata" || rule === "index" || rule === "index-cache") return undefined;
    const from = normalize(candidate?.path ?? key.path);
    // Paths serve as search patterns, in which a brace would start a field.
    const path = elf ? from.replaceAll("{", "(") : key.kind === "kernel" ? PACKED_KALLSYMS : from;
    this.files.set(path, elf ? elfSource(elf) : this.log.files.get(from) ?? readAgain(dso, candidate));
    if (candidate && elf) unlessUnreachable(() => candidate.host.realPath(candidate.path));
    return path;
  }
}

/** A text table from outside the recording's tree: a container's perf map, or the host's kallsyms. */
function readAgain(dso: Dso, candidate: Found["candidate"]): ByteSource {
  return internalsOf(dso).request.source ?? memorySource(candidate!.host.readFile(candidate!.path));
}

/** Replays the recording, and writes it with every file that gave a name, a line or an unwind table. */
export function writePack(source: ProfileSource, path: string, options: PackOptions = {}): PackSummary {
  // The finished pack is renamed into place, which would replace a device rather than write to it.
  if (path === "/dev/stdout" || (!identityOfFile(path) && unlessUnreachable(() => hostAt().realPath(path)))) {
    throw new ObjscopeError("io", "is not a regular file, which a pack has to be", { path });
  }
  const log = new HostLog();
  const userHost = log.watch(source.options.userHost ?? hostAt(source.options.root));
  const session = new Session({
    ...source,
    host: log.watch(source.host),
    options: { ...source.options, userHost, prefersDwarf: true },
  });
  readSampleTable(session, { frames: "address" });
  const used = [...session.binaries.all()].filter((binary) =>
    // The others have their symbols in the recording or in a jitdump.
    binary.isOpen && !internalsOf(binary.dso).request.symbols && !binary.key.mappedAs.startsWith("kept:")
  );
  const contents = new Contents(log);
  const binaries = used.map((binary) => contents.addBinary(binary));
  for (const [dumpPath, dump] of session.jitSources.files()) contents.files.set(normalize(dumpPath), dump);
  // What DWARF opens from here on is split out of it: .dwo and .dwp files, and those that dwz makes.
  log.files.clear();
  const frames = sourceFramesOf(session.sites, session.sites.addresses.keys());
  // A binary can name any path as its .dwo file, and must not get that file handed on.
  const splitOut = [...log.files].filter(([, file]) => startsLikeElf(file.read(0, Math.min(file.size, 16))));
  const reader = options.sources === true ? new SourceFiles({ root: source.options.root }) : options.sources;
  const sources = reader ? sourcesToPack(session, frames, reader) : [];
  const files = [
    ...new Map([
      ...sources.map(({ path, source }) => [path, source] as const),
      ...splitOut,
      ...contents.files,
    ]),
  ].map(([path, source], index) => (
    { path, source, member: `files/${index}-${baseName(path).replace(/[^\w.+-]/g, "_").slice(-64)}` }
  ));
  const recording = source.inputs.map((input, index) => (
    { member: index === 0 ? "recording/data" : `recording/data.${index - 1}`, source: sourceOfInput(input) }
  ));
  const manifest: PackManifest = {
    format: PACK_FORMAT,
    version: PACK_VERSION,
    recording: recording.map(({ member }) => member),
    release: source.options.release,
    arch: session.arch,
    files: files.map(({ path, member }) => ({ path, member })),
    links: [...log.realPaths].filter(([path, target]) => path !== target).map(([path, target]) => ({
      path,
      target,
    })),
    binaries,
    newerSources: reader ? sources.filter(({ isNewer }) => isNewer).map(({ path }) => path) : undefined,
  };
  const index = {
    member: MANIFEST_NAME,
    source: memorySource(encodeText(`${JSON.stringify(manifest, null, 2)}\n`)),
  };
  return {
    path,
    size: writeArchive(path, [index, ...recording, ...files], source.onProgress),
    files: files.map(({ path, source }) => ({ path, size: source.size })),
    missing: used.filter(({ dso }) => dso.type === "not-found").map(({ key }) => key.path),
  };
}

function writeArchive(
  path: string,
  members: { member: string; source: ByteSource }[],
  onProgress: ProfileSource["onProgress"],
): number {
  const total = members.reduce((sum, { source }) => sum + source.size, 0);
  let size = 0;
  // Like a recording, a pack may hold stack memory and kernel addresses.
  using file = new AtomicFile(path, 0o600, { replaces: "a pack" });
  writeTar(members.map(({ member, source }) => [member, source]), (bytes) => {
    file.write(bytes);
    size += bytes.length;
    onProgress?.(Math.min(1, size / total));
  });
  file.commit();
  return size;
}
