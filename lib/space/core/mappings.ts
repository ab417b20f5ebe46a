import { compareBigints } from "../../bytes/address.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { memorySource } from "../../bytes/source.ts";
import { Dso } from "../../dso/dso.ts";
import { refusalOf } from "../../dso/trust.ts";
import type { Segment } from "../../elf/segments.ts";
import { startsLikeElf } from "../../elf/header.ts";
import { isJitDumpPath } from "../../recording/jitdump.ts";
import type { MapRequest } from "../areas.ts";
import { imageOfMapping, isAnonymous, kindOfMapping } from "../mapping_kind.ts";
import { FILE_CLOCK_TICK, identityOfFile } from "../../host/file_identity.ts";
import { evidenceOfCore } from "./identity.ts";
import type { CoreMemory } from "./memory.ts";
import { AT_ENTRY, AT_EXECFN, AT_SYSINFO_EHDR, type CoreNotes, type MappedFile } from "./notes.ts";
import type { DsoCache, Image } from "../dso_cache.ts";
import { LIBRARY_NAME } from "../image_names.ts";
import { useJitDump } from "../jit_dump.ts";
import type { SpaceState } from "../state.ts";
import { headerAt } from "../loaded_image.ts";
import { ZipMembers } from "../zip_members.ts";

const DELETED = / \(deleted\)$/;
const VSYSCALL = 0xffffffffff600000n;

function permissionsOf({ flags }: Segment): string {
  return [..."RWX"].map((flag) => flags.includes(flag) ? flag.toLowerCase() : "-").join("");
}

/** A core's segments and its list of files, as one list of mappings. `executable` stands for the program's path. */
export function coreMappings(
  memory: CoreMemory,
  notes: CoreNotes,
  files: readonly MappedFile[],
  space: SpaceState,
  executable: string | undefined,
  /** When the core's file was written, if it is a file. */
  writtenAt: number | undefined,
): MapRequest[] {
  const { cache } = space;
  const entry = notes.auxiliary.get(AT_ENTRY) ?? -1n;
  const requests: MapRequest[] = [];
  const jitImage = jitImageOf(notes, space, writtenAt);
  const jit = () => jitImage;
  for (const segment of memory.segments) {
    const { address: start, memorySize } = segment;
    const path = labelOf(segment, memory, notes);
    const isExecutable = segment.flags.includes("X");
    // Without the core's list of files, code may as well be a binary's as a JIT's.
    const isUnlisted = isExecutable && notes.files.length === 0 && isAnonymous(path);
    const facts = { path, isExecutable };
    const vdso = () => vdsoImage(memory, segment, cache);
    requests.push({
      start,
      end: start + BigInt(memorySize),
      path,
      permissions: permissionsOf(segment),
      fileOffset: kindOfMapping(facts) === "vdso" ? 0n : undefined,
      ...isUnlisted
        ? { image: cache.image({ kind: "user", path: "[unlisted file]" }) }
        : imageOfMapping(facts, { vdso, jit }),
    });
  }
  for (const [path, parts] of Map.groupBy(files, (file) => file.path)) {
    const isProgram = parts.some(({ start, end }) => start <= entry && entry < end);
    const open = (own: readonly MappedFile[]) =>
      fileImage(memory, own, cache, isProgram ? executable : undefined, writtenAt);
    const zipped = isProgram ? undefined : zippedImages(memory, parts, cache, open);
    const whole = zipped ? undefined : open(parts);
    for (const part of parts) {
      const { image = whole, imageOffset } = zipped?.get(part) ?? {};
      // gdb writes no segment for what it expects to find in the file.
      const segment = memory.segmentAt(part.start);
      const facts = {
        path,
        isExecutable: segment?.flags.includes("X") ?? false,
        isBinary: image !== undefined,
      };
      requests.push({
        ...part,
        imageOffset,
        path,
        permissions: segment && permissionsOf(segment),
        ...imageOfMapping(facts, { file: () => image, jit }),
      });
    }
  }
  // The sort is stable, so a file replaces the segment that starts with it.
  return requests.sort((a, b) => compareBigints(a.start, b.start));
}

/** The libraries that are mapped from one file, by mapping. Undefined unless that file is a zip file. */
function zippedImages(
  memory: CoreMemory,
  parts: readonly MappedFile[],
  { host }: DsoCache,
  open: (parts: readonly MappedFile[]) => Image | undefined,
): Map<MappedFile, Pick<MapRequest, "image" | "imageOffset">> | undefined {
  const [{ path }] = parts;
  const startsWithElf = ({ start, fileOffset }: MappedFile) =>
    fileOffset === 0n && startsLikeElf(memory.readSome(start, 4));
  const zip = parts.some(startsWithElf) ? undefined : ZipMembers.of(path, () => host.open(path));
  if (!zip) return undefined;
  return new Map([...Map.groupBy(parts, ({ fileOffset }) => zip.at(fileOffset))].flatMap(([member, own]) => {
    const inMember = (part: MappedFile) => ({
      ...part,
      path: member!.path,
      fileOffset: part.fileOffset - member!.offset,
    });
    const image = member && open(own.map(inMember));
    return own.map((part) => [part, { image, imageOffset: member?.offset }] as const);
  }));
}

/** The perf map names the JIT's code. Without one, the jitdump that the process had mapped does. */
function jitImageOf(
  { pid, signal, files }: CoreNotes,
  space: SpaceState,
  writtenAt: number | undefined,
): Image {
  const { cache } = space;
  // A process that a signal ended cannot have written either file after the core.
  const isLater = (path: string) =>
    signal !== null && cache.host.isLocal &&
    (identityOfFile(path)?.writtenAt ?? 0) > (writtenAt ?? Infinity) + FILE_CLOCK_TICK;
  const isUsable = (path: string) => unlessUnreachable(() => cache.host.realPath(path)) && !isLater(path);
  const path = `/tmp/perf-${pid}.map`;
  const dump = files.findLast((file) => isJitDumpPath(file.path))?.path;
  if (dump && !isUsable(path) && isUsable(dump)) {
    return useJitDump(space, dump, () => cache.host.open(dump), { areFilesChecked: false });
  }
  return cache.image({ kind: "jit", path, staleBecause: refusalOf({ isNewerThanProcess: isLater(path) }) });
}

/** A core does not name its segments, but the auxiliary vector points into the vdso and the stack. */
function labelOf(segment: Segment, memory: CoreMemory, { auxiliary }: CoreNotes): string {
  if (segment.address === auxiliary.get(AT_SYSINFO_EHDR)) return "[vdso]";
  if (segment.address === VSYSCALL) return "[vsyscall]";
  return memory.segmentAt(auxiliary.get(AT_EXECFN) ?? -1n) === segment ? "[stack]" : "";
}

function vdsoImage(memory: CoreMemory, { address, memorySize }: Segment, cache: DsoCache): Image {
  return cache.adopt("[vdso]", () => {
    const source = memorySource(memory.readSome(address, memorySize), "[vdso]");
    return new Dso({ kind: "vdso", path: "[vdso]", source }, cache.options, cache.host);
  });
}

/** The image for the mappings of one file, or undefined if that file is not a binary. */
function fileImage(
  memory: CoreMemory,
  parts: readonly MappedFile[],
  cache: DsoCache,
  given: string | undefined,
  writtenAt: number | undefined,
): Image | undefined {
  const recorded = parts[0].path;
  const path = given ?? recorded.replace(DELETED, "");
  const header = parts.find(({ fileOffset }) => fileOffset === 0n)?.start;
  const magic = header === undefined ? new Uint8Array() : memory.readSome(header, 4);
  const hasCode = parts.some(({ start }) => memory.segmentAt(start)?.flags.includes("X"));
  const isLikely = hasCode || LIBRARY_NAME.test(path) || parts.length > 1;
  if (isAnonymous(recorded) || !(magic.length > 0 ? startsLikeElf(magic) : isLikely)) return undefined;
  return cache.adopt(path, () => {
    const loaded = header === undefined ? undefined : headerAt(memory, header);
    const buildId = loaded?.buildId ?? undefined;
    // A file that the user names, or puts under a root, is a copy, and as such newer than the core.
    const coreTime = given || !cache.host.isLocal ? undefined : writtenAt;
    const staleBecause = refusalOf({
      ...!buildId && evidenceOfCore(memory, { host: cache.host, path, parts, loaded, coreTime }),
      wasDeleted: !given && DELETED.test(recorded),
    });
    return new Dso({ kind: "user", path, buildId, staleBecause }, cache.options, cache.host);
  });
}
