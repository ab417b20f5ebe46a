import { compareBigints } from "../../bytes/address.ts";
import { unlessUnreachable } from "../../bytes/error.ts";
import { memorySource } from "../../bytes/source.ts";
import { Dso } from "../../dso/dso.ts";
import { Elf } from "../../elf/elf.ts";
import type { Segment } from "../../elf/segments.ts";
import { startsLikeElf } from "../../elf/header.ts";
import type { MapRequest } from "../areas.ts";
import type { CoreMemory } from "./memory.ts";
import { AT_ENTRY, AT_EXECFN, AT_SYSINFO_EHDR, type CoreNotes, type MappedFile } from "./notes.ts";
import type { DsoCache, Image } from "../dso_cache.ts";
import { ANONYMOUS, LIBRARY_NAME } from "../image_names.ts";
import { headerAt } from "../loaded_image.ts";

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
  cache: DsoCache,
  executable: string | undefined,
): MapRequest[] {
  const entry = notes.auxiliary.get(AT_ENTRY) ?? -1n;
  const requests: MapRequest[] = [];
  const ofJit = () => ({ image: cache.image({ kind: "jit", path: `/tmp/perf-${notes.pid}.map` }), bias: 0n });
  for (const segment of memory.segments) {
    const { address: start, memorySize } = segment;
    const end = start + BigInt(memorySize);
    const holds = (key: number) => memory.segmentAt(notes.auxiliary.get(key) ?? -1n) === segment;
    const plain = {
      start,
      end,
      path: holds(AT_EXECFN) ? "[stack]" : "",
      permissions: permissionsOf(segment),
    };
    if (start === notes.auxiliary.get(AT_SYSINFO_EHDR)) {
      requests.push({ ...plain, path: "[vdso]", fileOffset: 0n, image: vdsoImage(memory, segment, cache) });
    } else if (start === VSYSCALL) requests.push({ ...plain, path: "[vsyscall]" });
    else if (!segment.flags.includes("X")) requests.push(plain);
    else if (notes.files.length > 0) requests.push({ ...plain, ...ofJit() });
    else requests.push({ ...plain, image: cache.image({ kind: "user", path: "[unlisted file]" }) });
  }
  for (const [path, parts] of Map.groupBy(files, (file) => file.path)) {
    const isProgram = parts.some(({ start, end }) => start <= entry && entry < end);
    const image = fileImage(memory, parts, cache, isProgram ? executable : undefined);
    for (const part of parts) {
      // gdb writes no segment for what it expects to find in the file.
      const segment = memory.segmentAt(part.start);
      const isJit = !image && segment?.flags.includes("X");
      requests.push({
        ...part,
        path,
        permissions: segment && permissionsOf(segment),
        ...isJit ? ofJit() : { image },
      });
    }
  }
  // The sort is stable, so a file replaces the segment that starts with it.
  return requests.sort((a, b) => compareBigints(a.start, b.start));
}

function vdsoImage(memory: CoreMemory, { address, memorySize }: Segment, cache: DsoCache): Image {
  return cache.adopt("[vdso]", () => {
    const source = memorySource(memory.readSome(address, memorySize), "[vdso]");
    return new Dso({ kind: "vdso", path: "[vdso]", source }, cache.options, cache.host);
  });
}

/** Undefined for a file that is no binary. */
function fileImage(
  memory: CoreMemory,
  parts: readonly MappedFile[],
  cache: DsoCache,
  given: string | undefined,
): Image | undefined {
  const recorded = parts[0].path;
  const path = given ?? recorded.replace(DELETED, "");
  const header = parts.find(({ fileOffset }) => fileOffset === 0n)?.start;
  const magic = header === undefined ? new Uint8Array() : memory.readSome(header, 4);
  const hasCode = parts.some(({ start }) => memory.segmentAt(start)?.flags.includes("X"));
  const isLikely = hasCode || LIBRARY_NAME.test(path) || parts.length > 1;
  if (ANONYMOUS.test(recorded) || !(magic.length > 0 ? startsLikeElf(magic) : isLikely)) return undefined;
  return cache.adopt(path, () => {
    const loaded = header === undefined ? undefined : headerAt(memory, header);
    const buildId = loaded?.buildId ?? undefined;
    const onDisk = loaded && !buildId ? unlessUnreachable(() => new Elf(cache.host.open(path))) : undefined;
    const staleBecause = onDisk && layoutOf(onDisk) !== layoutOf(loaded!)
      ? "its segments are not those in the core"
      : !given && DELETED.test(recorded)
      ? "the file that ran had been deleted"
      : undefined;
    return new Dso({ kind: "user", path, buildId, staleBecause }, cache.options, cache.host);
  });
}

/** Without a build id this is what can be compared: stripping keeps it, and most changes to the code do not. */
function layoutOf(elf: Elf): string {
  const loads = elf.segments().filter(({ type }) => type === "LOAD");
  return [elf.header.entry, ...loads.map(({ address, memorySize }) => [address, memorySize])].join();
}
