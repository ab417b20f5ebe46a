import { unlessUnreachable } from "../../bytes/error.ts";
import { type ByteSource, memorySource, readCopy, viewOf } from "../../bytes/source.ts";
import { bytesToHex, encodeText } from "../../bytes/text.ts";
import { Elf } from "../../elf/elf.ts";
import { fill, onFile } from "../../host/file.ts";
import {
  type FileIdentity,
  hasStandInDevice,
  identityOfFile,
  lastWriteOf,
} from "../../host/file_identity.ts";
import { readOwnVdso } from "../../host/local_system.ts";
import { LiveProcess } from "../../host/process.ts";
import { type FileNode, type KeptIdentity, type MapEvent, MODE } from "../../recording/stream/events.ts";
import {
  buildIdRecord,
  LONGEST_BUILD_ID_BYTES,
  MISC_MMAP_DATA,
  setMappingBuildId,
} from "../../recording/perf/write/records.ts";
import { type BuildIdCacheWriter, isSameVersion, statIfThere } from "./cache.ts";
import { recordTimeNow, wallTimeOf } from "./clock.ts";
import { keepContent } from "./contents.ts";

/** A made-up build id that no file has. It makes readers refuse the file that replaced a binary. */
const REPLACED_ID = bytesToHex(encodeText("replaced, without id"));
const PATH_OFFSET = 72;
const NO_NODE: FileNode = { major: 0, minor: 0, inode: 0, generation: 0 };
/** Files that runtimes map as code and go on writing to. */
const JIT_FILE = /\/jit-\d+\.dump$|^\/memfd:/;

/** One version of a mapped file. A file that is rewritten during the recording has several. */
interface Binary {
  readonly path: string;
  /** Null if the kernel gave a build id instead. */
  readonly node: FileNode | null;
  buildId: string | null;
  /** For an ELF file without a build id. It resolves to undefined if the file changed while it was read. */
  contentId?: Promise<string | undefined>;
  /** Undefined until the very file that was mapped has been opened. */
  info?: Deno.FileInfo;
  /** The time, by the records' clock, at which the file was last seen as `info` describes it. */
  seenAt: number;
  /** The file's change time, in seconds since 1970. */
  changedAt?: number;
  isElf: boolean;
  /** The file's mapping records that have no build id, by their offset in the recording. */
  readonly records: Map<number, Uint8Array>;
}

/**
 * Identifies the file behind each mapping before it can be deleted or replaced, and has it copied to the
 * build-id cache.
 */
export class RecordedBinaries {
  readonly #all: Binary[] = [];
  /** The newest version of each file, since an inode may be rewritten between two runs of a program. */
  readonly #latest = new Map<string, Binary>();
  readonly #kept = new Set<string>();
  /** The build id of each kind of vdso that has been read, by the name under which perf lists it. */
  readonly #vdsoIds = new Map<string, string | null>();

  constructor(readonly cache: BuildIdCacheWriter | undefined, readonly warn: (message: string) => void) {}

  /** Takes an MMAP2 record that will be written at `offset`, and puts the build id in it if it lacks one. */
  identify(map: MapEvent, record: Uint8Array, offset: number): void {
    if (map.path === "[vdso]") return this.#identifyVdso(record, map);
    if (!/^\/[^/]/.test(map.path) || viewOf(record).getUint16(4, true) & MISC_MMAP_DATA) return;
    const binary = this.#binaryOf(map);
    if (map.buildId) return;
    if (binary.buildId) setMappingBuildId(record, binary.buildId);
    else if (binary.isElf) binary.records.set(offset, record.slice(0, PATH_OFFSET));
  }

  /**
   * Returns the build-id records, and the content ids of the files that have none. If another file has taken
   * the place of such a file, its records get a made-up build id, which keeps perf too from using that other file.
   */
  async finish(
    rewrite: (bytes: Uint8Array, offset: number) => void,
  ): Promise<{ records: Uint8Array[]; identities: KeptIdentity[] }> {
    const records = new Map<string, Uint8Array>();
    const identities: KeptIdentity[] = [];
    const latest = new Set(this.#latest.values());
    for (const binary of this.#all) {
      const { path, node, buildId, info, records: bare } = binary;
      if (buildId) {
        records.set(buildId + path, buildIdRecord(path, buildId, MODE.user));
        if (!info && this.cache && !this.#kept.has(buildId) && !this.cache.has(buildId)) {
          this.warn(`${path} could not be read in time, so its samples need a copy with build id ${buildId}`);
        }
      }
      if (bare.size === 0 || !node) continue;
      const contentId = await binary.contentId;
      const now = statIfThere(path);
      const isInPlace = info !== undefined && isSameVersion(info, now);
      const keepsInode = latest.has(binary) && (!now || (isInPlace && contentId !== undefined));
      if (!contentId && JIT_FILE.test(path)) continue;
      if (contentId) identities.push({ ...keepsInode ? node : NO_NODE, path, contentId });
      if (!contentId || (!isInPlace && !this.cache)) {
        this.warn(`${path} has no build id and is no longer the file that ran, so its samples get no names`);
      }
      if (keepsInode) continue;
      for (const [offset, record] of bare) {
        setMappingBuildId(record, contentId ?? REPLACED_ID);
        rewrite(record, offset);
      }
    }
    for (const [name, id] of this.#vdsoIds) if (id) records.set(name, buildIdRecord(name, id, MODE.user));
    return { records: [...records.values()], identities };
  }

  /**
   * A 32-bit process has a different vdso from ours. It is read from the first such process that is still
   * running.
   */
  #identifyVdso(record: Uint8Array, { pid, start, end }: MapEvent): void {
    const name = start < 1n << 32n ? "[vdso32]" : "[vdso]";
    const read = name === "[vdso]"
      ? readOwnVdso
      : () => new LiveProcess(pid).readSome(start, Number(end - start));
    const image = this.#vdsoIds.has(name) ? undefined : unlessUnreachable(read);
    const elf = image && unlessUnreachable(() => new Elf(memorySource(image)));
    if (elf) {
      this.#vdsoIds.set(name, elf.buildId);
      if (elf.buildId) this.cache?.addBytes(name, elf.buildId, "vdso", image);
    }
    const id = this.#vdsoIds.get(name);
    if (id) setMappingBuildId(record, id);
  }

  #binaryOf(map: MapEvent): Binary {
    const { path, buildId, node } = map;
    const key = JSON.stringify([path, buildId, node]);
    const known = this.#latest.get(key);
    // A build id always stands for the same content, so a file that is known by one is not opened again.
    if (
      known?.info &&
      (buildId || !known.isElf || (map.time <= known.seenAt && precedes(known.changedAt!, map)))
    ) return known;
    const seenAt = recordTimeNow();
    const opened = openMapped(map);
    const info = opened?.file.statSync();
    const isAsKnown = buildId ||
      (info ? isSameVersion(info, known?.info) && opened!.changedAt === known!.changedAt : !known?.info);
    const binary = known && isAsKnown
      ? known
      : { path, node, buildId, seenAt, isElf: true, records: new Map() } as Binary;
    if (binary !== known) this.#all.push(binary);
    this.#latest.set(key, binary);
    binary.seenAt = seenAt;
    if (opened && binary.info) opened.file.close();
    else if (opened) this.#keep(Object.assign(binary, { info, changedAt: opened.changedAt }), opened);
    return binary;
  }

  /** Copies or hashes the opened file, and closes it when that is done. */
  #keep(binary: Binary, { file, buildId }: OpenedFile): void {
    const { path, info } = binary;
    const id = binary.buildId = buildId && buildId.length <= 2 * LONGEST_BUILD_ID_BYTES ? buildId : null;
    binary.isElf = buildId !== undefined;
    if (id && this.cache && !this.#kept.has(id)) {
      this.#kept.add(id);
      this.cache.addFile(path.replace(/ \(deleted\)$/, ""), id, file);
    } else if (!id && binary.isElf) {
      const isUnchanged = () => isSameVersion(info!, file.statSync());
      binary.contentId = keepContent(openSource(file, path), isUnchanged, this.cache?.root, this.warn)
        .finally(() => file.close());
    } else file.close();
  }
}

interface OpenedFile {
  readonly file: Deno.FsFile;
  /** Null for an ELF file without a build id, and undefined for a file that is not ELF. */
  readonly buildId: string | null | undefined;
  readonly changedAt: number;
}

/** Opens the file behind a mapping, if it can still be reached and still has the content that was mapped. */
function openMapped(map: MapEvent): OpenedFile | undefined {
  const { pid, start, end, path, buildId } = map;
  // Both of these paths reach a file that has been deleted. map_files needs privileges.
  const inUse = [`/proc/${pid}/map_files/${start.toString(16)}-${end.toString(16)}`, `/proc/${pid}/exe`];
  for (const candidate of [...inUse, `/proc/${pid}/root${path}`, path]) {
    const identity = identityOfFile(candidate);
    if (!identity || !(buildId || isNode(identity, map.node))) continue;
    const file = unlessUnreachable(() => onFile(path, () => Deno.openSync(candidate)));
    if (!file) continue;
    const found = unlessUnreachable(() => new Elf(openSource(file, path)).buildId);
    // If the kernel gave no build id, the file must be older than the mapping. Deleting or renaming a file
    // moves its change time but leaves its content alone, so a file reached through /proc is judged by its
    // last write. The times are read after the file is opened, so that a change in between is noticed.
    const now = buildId ? identity : identityOfFile(candidate);
    const changedAt = buildId || !now ? 0 : inUse.includes(candidate) ? lastWriteOf(now) : now.touchedAt;
    const isRight = buildId
      ? found === buildId
      : file.statSync().ino === identity.inode && now?.inode === identity.inode && precedes(changedAt, map);
    if (isRight) return { file, buildId: found, changedAt: buildId ? 0 : now!.touchedAt };
    file.close();
  }
}

function isNode(file: FileIdentity, node: FileNode | null): boolean {
  return file.inode === node?.inode &&
    ((file.major === node.major && file.minor === node.minor) || hasStandInDevice(file));
}

/**
 * Whether a wall-clock time is not later than the mapping. A mapping from before the recording has the time
 * 0, and passes.
 */
function precedes(wallTime: number, { time }: MapEvent): boolean {
  return time === 0 || wallTime <= wallTimeOf(time);
}

/** Reads through the descriptor, since the path may lead elsewhere by now. */
function openSource(file: Deno.FsFile, name: string): ByteSource {
  const source: ByteSource = {
    name,
    size: file.statSync().size,
    read: (offset, length, what) => readCopy(source, offset, length, what),
    readInto: (target, offset) =>
      onFile(name, () => {
        file.seekSync(offset, Deno.SeekMode.Start);
        fill(file, target);
      }),
  };
  return source;
}
