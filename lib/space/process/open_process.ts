import { addWarning, unlessUnreachable } from "../../bytes/error.ts";
import { memorySource } from "../../bytes/source.ts";
import { Dso } from "../../dso/dso.ts";
import type { DsoRequest, SearchOptions } from "../../dso/search/request.ts";
import { refusalOf } from "../../dso/trust.ts";
import { startsLikeElf } from "../../elf/header.ts";
import { type Host, hostAt, openHost } from "../../host/host.ts";
import { LiveProcess, type ProcessMapping } from "../../host/process.ts";
import { DsoCache, type Image } from "../dso_cache.ts";
import { LIBRARY_NAME } from "../image_names.ts";
import { headerAt, imageFromMemory } from "../loaded_image.ts";
import { imageOfMapping, isAnonymous, kindOfMapping } from "../mapping_kind.ts";
import { Space } from "../space.ts";
import { SpaceState } from "../state.ts";

/**
 * Opens a snapshot of a running process's address space, without stopping the process. Binaries are read
 * through /proc, so the names are right even for a deleted binary or one in a container.
 *
 * @example
 * openProcess(Deno.pid).findSymbol("malloc", { dso: "libc.so.6" })
 */
export function openProcess(pid: number, options: SearchOptions = {}): Space {
  const process = new LiveProcess(pid);
  const userHost = openHost(options.root);
  const cache = new DsoCache({ ...options, userHost }, userHost.isLocal ? hostAt(process.root) : userHost);
  const space = new SpaceState(`process ${pid}`, cache);
  space.memory = process;
  space.isRunning = true;
  space.threads = { first: pid, ownIdOf: (id) => process.innerThreadId(id) };
  const files = Map.groupBy(process.mappings, ({ device, inode }) => `${device} ${inode}`);
  const images = new Map<ProcessMapping, Image>();
  for (const mappings of files.values()) {
    const image = fileImage(process, mappings, cache, space.warnings);
    if (image) mappings.forEach((mapping) => images.set(mapping, image));
  }
  const jit = space.jit = jitImage(process, cache, space.warnings);
  for (const mapping of process.mappings) {
    const { path, permissions, inode } = mapping;
    const file = images.get(mapping);
    const facts = { path, isExecutable: permissions.includes("x"), isBinary: file !== undefined };
    const hasOffset = inode !== 0 || kindOfMapping(facts) === "vdso";
    space.map({
      ...mapping,
      fileOffset: hasOffset ? mapping.fileOffset : undefined,
      ...imageOfMapping(facts, {
        file: () => file,
        vdso: () => vdsoImage(process, mapping, cache),
        jit: () => jit,
      }),
    });
  }
  return new Space(space);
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
  if (!mappings.some(({ permissions }) => permissions.includes("x")) && !LIBRARY_NAME.test(path)) {
    return undefined;
  }
  const source = process.openMapped(first);
  if (source) {
    const isElf = startsLikeElf(source.read(0, Math.min(source.size, 4)));
    return isElf ? cache.image({ kind: "user", path, source }) : undefined;
  }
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

function vdsoImage(process: LiveProcess, { start, end }: ProcessMapping, cache: DsoCache): Image {
  return cache.adopt("[vdso]", () => {
    const bytes = unlessUnreachable(() => process.readSome(start, Number(end - start)));
    const source = bytes?.length ? memorySource(bytes, "[vdso]") : undefined;
    // Without its bytes, our own vdso stands in, but only for a process of our own width.
    const path = source || end > 2n ** 32n ? "[vdso]" : "[vdso32]";
    return new Dso({ kind: "vdso", path, source }, cache.options, cache.options.userHost!);
  });
}

/** The runtime writes its map in its own /tmp, under the id that it knows itself by. */
function jitImage(process: LiveProcess, cache: DsoCache, warnings: string[]): Image {
  const places: [Host, string][] = [
    [hostAt(process.root), `/tmp/perf-${process.innerPid}.map`],
    [cache.options.userHost!, `/tmp/perf-${process.pid}.map`],
  ];
  const [host, path] = places.find(([host, path]) => unlessUnreachable(() => host.realPath(path))) ??
    places[0];
  return cache.adopt(path, () => {
    const staleBecause = refusalOf({ isOlderThanProcess: process.isOlder(host.display(path)) });
    if (staleBecause) addWarning(warnings, `${host.display(path)} is not used: ${staleBecause}`);
    return new Dso({ kind: "jit", path, staleBecause }, cache.options, host);
  });
}
