import { addWarning, unlessUnreachable } from "../../bytes/error.ts";
import { memorySource } from "../../bytes/source.ts";
import { Dso } from "../../dso/dso.ts";
import type { DsoRequest, SearchOptions } from "../../dso/search/request.ts";
import { refusalOf } from "../../dso/trust.ts";
import { startsLikeElf } from "../../elf/header.ts";
import { type Host, hostAt, openHost } from "../../host/host.ts";
import { LiveProcess, type ProcessMapping } from "../../host/process.ts";
import { isJitDumpPath } from "../../recording/jitdump.ts";
import type { MapRequest } from "../areas.ts";
import { DsoCache, type Image } from "../dso_cache.ts";
import { LIBRARY_NAME } from "../image_names.ts";
import { useJitDump } from "../jit_dump.ts";
import { headerAt, imageFromMemory } from "../loaded_image.ts";
import { imageOfMapping, isAnonymous, kindOfMapping } from "../mapping_kind.ts";
import { Space } from "../space.ts";
import { SpaceState } from "../state.ts";
import { ZipMembers } from "../zip_members.ts";

type MappedImage = Pick<MapRequest, "image" | "imageOffset">;

/** A running process's address space, without its threads. */
export function processSpace(pid: number, options: SearchOptions = {}): Space {
  return new Space(processState(new LiveProcess(pid), options));
}

export function processState(process: LiveProcess, options: SearchOptions): SpaceState {
  const { pid } = process;
  const userHost = openHost(options.root);
  const cache = new DsoCache({ ...options, userHost }, userHost.isLocal ? hostAt(process.root) : userHost);
  const space = new SpaceState(`process ${pid}`, cache);
  space.memory = process;
  space.isRunning = true;
  space.threads = { first: pid, ownIdOf: (id) => process.innerThreadId(id) };
  const files = Map.groupBy(process.mappings, ({ device, inode }) => `${device} ${inode}`);
  const images = new Map<ProcessMapping, MappedImage>();
  for (const mappings of files.values()) {
    const image = fileImage(process, mappings, cache, space.warnings);
    if (image) mappings.forEach((mapping) => images.set(mapping, { image }));
    else for (const [mapping, member] of zippedImages(process, mappings, cache)) images.set(mapping, member);
  }
  const jit = space.jit = jitImage(process, space);
  for (const mapping of process.mappings) {
    const { path, permissions, inode } = mapping;
    const { image: file, imageOffset } = images.get(mapping) ?? {};
    const facts = { path, isExecutable: permissions.includes("x"), isBinary: file !== undefined };
    const hasOffset = inode !== 0 || kindOfMapping(facts) === "vdso";
    space.map({
      ...mapping,
      imageOffset,
      fileOffset: hasOffset ? mapping.fileOffset : undefined,
      ...imageOfMapping(facts, {
        file: () => file,
        vdso: () => vdsoImage(process, mapping, cache),
        jit: () => jit,
      }),
    });
  }
  return space;
}

/** The image for the mappings of one file, or undefined if that file is not a binary. */
function fileImage(
  process: LiveProcess,
  mappings: readonly ProcessMapping[],
  cache: DsoCache,
  warnings: string[],
): Image | undefined {
  const [first] = mappings;
  if (first.inode === 0 || isAnonymous(first.path)) return undefined;
  const path = process.innerPath(first);
  const isLikely = mappings.some(({ permissions }) => permissions.includes("x")) || LIBRARY_NAME.test(path);
  // A program that has moved its code to huge pages maps only its data.
  if (!isLikely && mappings.length === 1) return undefined;
  const source = process.openMapped(first);
  if (source) {
    const isElf = startsLikeElf(source.read(0, Math.min(source.size, 4)));
    return isElf ? cache.image({ kind: "user", path, source }) : undefined;
  }
  if (!isLikely) return undefined;
  return cache.adopt(path, () => {
    process.checkAlive();
    const open = (request: Partial<DsoRequest>) =>
      new Dso({ kind: "user", path, ...request }, cache.options, cache.host);
    const { start } = mappings.find(({ fileOffset }) => fileOffset === 0n) ?? first;
    const header = headerAt(process, start);
    const staleBecause = refusalOf({ isNotMappedFile: true });
    const onDisk = open({ buildId: header?.buildId ?? undefined, staleBecause });
    const copy = header && !onDisk.elf &&
      unlessUnreachable(() => imageFromMemory(process, start, header, path));
    if (!copy) return onDisk;
    const loaded = open({ source: copy });
    if (!loaded.debugElf) {
      addWarning(
        warnings,
        `${path} was replaced or deleted, so only its exports are known; with CAP_SYS_ADMIN all is read`,
      );
    }
    return loaded;
  });
}

/** The libraries that are mapped from one file, if that is a zip file. */
function* zippedImages(
  process: LiveProcess,
  mappings: readonly ProcessMapping[],
  cache: DsoCache,
): Generator<[ProcessMapping, MappedImage]> {
  const code = mappings.find(({ permissions, inode }) => inode !== 0 && permissions.includes("x"));
  const zip = code && ZipMembers.of(process.innerPath(code), () => process.openMapped(code));
  for (const [member, own] of Map.groupBy(zip ? mappings : [], ({ fileOffset }) => zip!.at(fileOffset))) {
    if (!member) continue;
    const image = cache.image({ kind: "user", path: member.path, source: member.source });
    for (const mapping of own) yield [mapping, { image, imageOffset: member.offset }];
  }
}

function vdsoImage(process: LiveProcess, { start, end }: ProcessMapping, cache: DsoCache): Image {
  return cache.adopt("[vdso]", () => {
    const bytes = unlessUnreachable(() => process.readSome(start, Number(end - start)));
    const source = bytes?.length ? memorySource(bytes, "[vdso]") : undefined;
    // Without its bytes, our own vdso stands in, but only for a process of our own width.
    const path = source || end > 2n ** 32n ? "[vdso]" : "[vdso32]";
    return new Dso({ kind: "vdso", path, source }, cache.options, cache.options.userHost!);
  });
}

/** The runtime writes its map in its own /tmp, under the id that it knows itself by. Without a map, its jitdump serves. */
function jitImage(process: LiveProcess, space: SpaceState): Image {
  const { cache, warnings } = space;
  const places: [Host, string][] = [
    [hostAt(process.root), `/tmp/perf-${process.innerPid}.map`],
    [cache.options.userHost!, `/tmp/perf-${process.pid}.map`],
  ];
  const found = places.find(([host, path]) => unlessUnreachable(() => host.realPath(path)));
  const [host, path] = found ?? places[0];
  const dump = process.mappings.findLast((mapping) => isJitDumpPath(process.innerPath(mapping)));
  if (dump && (!found || process.isOlder(host.display(path)))) {
    const dumpPath = process.innerPath(dump);
    const open = () => process.openMapped(dump, { volatile: true }) ?? hostAt(process.root).open(dumpPath);
    return useJitDump(space, dumpPath, open);
  }
  return cache.adopt(path, () => {
    const staleBecause = refusalOf({ isOlderThanProcess: process.isOlder(host.display(path)) });
    if (staleBecause) addWarning(warnings, `${host.display(path)} is not used: ${staleBecause}`);
    return new Dso({ kind: "jit", path, staleBecause }, cache.options, host);
  });
}
