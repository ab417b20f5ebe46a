import { unlessUnreachable } from "../../bytes/error.ts";
import { type ByteSource, checkRange, memorySource, viewOf } from "../../bytes/source.ts";
import { bytesToHex, encodeText, stringAt } from "../../bytes/text.ts";
import { Elf } from "../../elf/elf.ts";
import { fill, onFile } from "../../host/file.ts";
import { readOwnVdso } from "../../host/local_system.ts";
import { LiveProcess } from "../../host/process.ts";
import { MODE } from "../../recording/stream/events.ts";
import {
  buildIdRecord,
  LONGEST_BUILD_ID_BYTES,
  MISC_MMAP_BUILD_ID,
  MISC_MMAP_DATA,
  MMAP2_IDENTITY_OFFSET,
  setMappingBuildId,
} from "../../recording/perf/write/records.ts";
import { type BuildIdCacheWriter, isSameVersion, statIfThere } from "./cache.ts";

/** An id that no file has, so that readers refuse whatever has taken a binary's place. */
const REPLACED_ID = bytesToHex(encodeText("replaced, without id"));
const PATH_OFFSET = 72;

interface MappedFile {
  readonly pid: number;
  readonly start: bigint;
  readonly end: bigint;
  readonly path: string;
  /** The kernel gives one of these two. */
  readonly buildId: string | null;
  readonly inode: number;
}

interface Binary {
  readonly path: string;
  buildId: string | null;
  /** Undefined until the very file that was mapped has been opened. */
  info?: Deno.FileInfo;
  isElf: boolean;
  /** Its records that carry no id, by their offset in the recording. */
  readonly records: Map<number, Uint8Array>;
}

/** Learns which file each mapping is of, while that can still be known, and has the file kept. */
export class RecordedBinaries {
  readonly #binaries = new Map<string, Binary>();
  readonly #kept = new Set<string>();
  /** The build id of each kind of vdso that has been read, by the name under which perf lists it. */
  readonly #vdsoIds = new Map<string, string | null>();

  constructor(readonly cache: BuildIdCacheWriter | undefined, readonly warn: (message: string) => void) {}

  /** Takes an MMAP2 record that will be written at `offset`, and puts the build id in it if it lacks one. */
  identify(record: Uint8Array, offset: number): void {
    const file = decodeMapping(record);
    if (file.path === "[vdso]") return this.#identifyVdso(record, file);
    if (!/^\/[^/]/.test(file.path) || viewOf(record).getUint16(4, true) & MISC_MMAP_DATA) return;
    const identity = record.subarray(MMAP2_IDENTITY_OFFSET, MMAP2_IDENTITY_OFFSET + 24);
    const key = `${bytesToHex(identity)} ${file.path}`;
    const binary: Binary = this.#binaries.get(key) ??
      { path: file.path, buildId: file.buildId, isElf: true, records: new Map() };
    this.#binaries.set(key, binary);
    // An inode may be written again between two runs of a program; an id names one content for good.
    if (!binary.info || (binary.buildId && !file.buildId)) this.#open(file, binary);
    if (file.buildId) return;
    if (binary.buildId) setMappingBuildId(record, binary.buildId);
    else if (binary.isElf) binary.records.set(offset, record.slice(0, PATH_OFFSET));
  }

  /** Marks the files without an id that are no longer at their path, and returns the build-id records. */
  finish(rewrite: (bytes: Uint8Array, offset: number) => void): Uint8Array[] {
    const records = new Map<string, Uint8Array>();
    for (const { path, buildId, info, records: bare } of this.#binaries.values()) {
      const now = statIfThere(path);
      if (buildId) {
        records.set(buildId + path, buildIdRecord(path, buildId, MODE.user));
        if (!info && this.cache && !this.#kept.has(buildId) && !this.cache.has(buildId)) {
          this.warn(`${path} could not be read in time, so its samples need a copy with build id ${buildId}`);
        }
      } else if (bare.size > 0 && now && !(info && isSameVersion(info, now))) {
        this.warn(`${path} has no build id and is no longer the file that ran, so its samples get no names`);
        for (const [offset, record] of bare) {
          setMappingBuildId(record, REPLACED_ID);
          rewrite(record, offset);
        }
      }
    }
    for (const [name, id] of this.#vdsoIds) if (id) records.set(name, buildIdRecord(name, id, MODE.user));
    return [...records.values()];
  }

  /** A 32-bit process has another vdso than ours. It is read from the first such process that is still there. */
  #identifyVdso(record: Uint8Array, { pid, start, end }: MappedFile): void {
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

  #open({ pid, start, end, path, buildId, inode }: MappedFile, binary: Binary): void {
    // The first needs privileges. It and the second reach a file that has been deleted.
    const mapping = `/proc/${pid}/map_files/${start.toString(16)}-${end.toString(16)}`;
    for (const candidate of [mapping, `/proc/${pid}/exe`, `/proc/${pid}/root${path}`, path]) {
      const file = statIfThere(candidate)?.isFile &&
        unlessUnreachable(() => onFile(path, () => Deno.openSync(candidate)));
      if (!file) continue;
      const info = file.statSync();
      const found = buildId || info.ino === inode
        ? unlessUnreachable(() => new Elf(openSource(file, path)).buildId)
        : undefined;
      const isRight = buildId ? found === buildId : info.ino === inode;
      const id = found && found.length <= 2 * LONGEST_BUILD_ID_BYTES ? found : null;
      if (isRight) Object.assign(binary, { info, buildId: id, isElf: found !== undefined });
      if (isRight && id && this.cache && !this.#kept.has(id)) {
        this.#kept.add(id);
        return this.cache.addFile(path.replace(/ \(deleted\)$/, ""), id, file);
      }
      file.close();
      if (isRight) return;
    }
  }
}

function decodeMapping(record: Uint8Array): MappedFile {
  const view = viewOf(record);
  const start = view.getBigUint64(16, true);
  const idStart = MMAP2_IDENTITY_OFFSET + 4;
  const hasId = view.getUint16(4, true) & MISC_MMAP_BUILD_ID;
  return {
    pid: view.getUint32(8, true),
    start,
    end: start + view.getBigUint64(24, true),
    path: stringAt(record, PATH_OFFSET),
    buildId: hasId ? bytesToHex(record.subarray(idStart, idStart + record[MMAP2_IDENTITY_OFFSET])) : null,
    inode: Number(view.getBigUint64(MMAP2_IDENTITY_OFFSET + 8, true)),
  };
}

/** Reads through the descriptor, since the path may lead elsewhere by now. */
function openSource(file: Deno.FsFile, name: string): ByteSource {
  const source: ByteSource = {
    name,
    size: file.statSync().size,
    read(offset, length, what) {
      checkRange(source, offset, length, what);
      const bytes = new Uint8Array(length);
      source.readInto(bytes, offset);
      return bytes;
    },
    readInto: (target, offset) =>
      onFile(name, () => {
        file.seekSync(offset, Deno.SeekMode.Start);
        fill(file, target);
      }),
  };
  return source;
}
