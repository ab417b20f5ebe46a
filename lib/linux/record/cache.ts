import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { Elf } from "../../elf/elf.ts";
import { openFileLimit } from "../../host/caller.ts";
import { fileError, fileSource, onFile } from "../../host/file.ts";
import { directoryName, normalize } from "../../host/host.ts";
import { temporaryPath } from "../../host/output/draft.ts";

export function statIfThere(path: string): Deno.FileInfo | undefined {
  return unlessUnreachable(() => onFile(path, () => Deno.statSync(path)));
}

export function isSameVersion(a: Deno.FileInfo, b: Deno.FileInfo | undefined): boolean {
  return a.dev === b?.dev && a.ino === b.ino && a.size === b.size &&
    a.mtime?.getTime() === b.mtime?.getTime();
}

/** Adds to perf's build-id cache: `ROOT/PATH/ID/elf`, found through the link `ROOT/.build-id/xx/rest`. */
export class BuildIdCacheWriter {
  #queue: Promise<void> = Promise.resolve();
  /**
   * How many more files may stay open while they wait to be copied. They get only a quarter of the limit,
   * since the perf events and the output need descriptors too.
   */
  #spareDescriptors = Number(openFileLimit(Deno.pid) ?? 1024) / 4;

  constructor(readonly root: string, readonly warn: (message: string) => void) {}

  /**
   * Copies an open file in the background, and closes it. If too many files are waiting and this one is still
   * at its path, it is closed at once and opened again when its turn comes.
   */
  addFile(path: string, id: string, opened: Deno.FsFile): void {
    const before = opened.statSync();
    const staysOpen = this.#spareDescriptors > 0 || !isSameVersion(before, statIfThere(path));
    if (staysOpen) this.#spareDescriptors--;
    else opened.close();
    this.#enqueue(path, async () => {
      if (staysOpen) this.#spareDescriptors++;
      using held = staysOpen ? opened : undefined;
      if (this.#hasCopy(id, before.size)) return;
      if (!held && !isSameVersion(before, statIfThere(path))) {
        throw new ObjscopeError(
          "changed",
          "descriptors ran out, and it changed before its turn: raise ulimit -n",
        );
      }
      using reopened = held ? undefined : Deno.openSync(path);
      const file = held ?? reopened!;
      // perf makes a hard link. This makes a copy, because a link's content would change if the binary were
      // overwritten in place.
      await this.#store(path, id, "elf", async (copy) => {
        file.seekSync(0, Deno.SeekMode.Start);
        const buffer = new Uint8Array(1 << 20);
        for (let count; (count = await file.read(buffer));) await writeWhole(copy, buffer.subarray(0, count));
        if (!isSameVersion(before, file.statSync())) {
          throw new ObjscopeError("changed", "it changed while being copied");
        }
      });
    });
  }

  /** Caches content that has no file: the vdso, and the text of kallsyms. */
  addBytes(name: string, id: string, leaf: string, bytes: Uint8Array): void {
    this.#enqueue(name, async () => {
      if (statIfThere(`${this.#link(id)}/${leaf}`)?.size) return;
      await this.#store(name, id, leaf, (copy) => writeWhole(copy, bytes));
    });
  }

  /** Whether the cache already has a binary with this build id. */
  has(id: string): boolean {
    return unlessUnreachable(() => new Elf(fileSource(`${this.#link(id)}/elf`)).buildId) === id;
  }

  idle(): Promise<void> {
    return this.#queue;
  }

  #enqueue(path: string, job: () => Promise<void>): void {
    this.#queue = this.#queue.then(job).catch((error) => {
      this.warn(
        `${path} is not kept in the build-id cache: ${(fileError(error, this.root) as Error).message}`,
      );
    });
  }

  #link(id: string): string {
    return `${this.root}/.build-id/${id.slice(0, 2)}/${id.slice(2)}`;
  }

  /**
   * Whether the cached file is as good as one of `size` bytes. Stripping keeps the build id, so the larger of
   * two files has more symbols. A hard link of the same size does not count, since it could still change.
   */
  #hasCopy(id: string, size: number): boolean {
    const kept = statIfThere(`${this.#link(id)}/elf`);
    return kept !== undefined && (kept.size > size || (kept.size === size && kept.nlink === 1)) &&
      this.has(id);
  }

  async #store(
    path: string,
    id: string,
    leaf: string,
    fill: (copy: Deno.FsFile) => Promise<void>,
  ): Promise<void> {
    const entry = `${normalize(path)}/${id}`;
    const link = this.#link(id);
    const partial = `${this.root}${entry}/${crypto.randomUUID().slice(0, 8)}.partial`;
    // Only the owner may read the cache: the originals may be private, and kallsyms shows the kernel's
    // addresses.
    for (const file of [partial, link]) Deno.mkdirSync(directoryName(file), { recursive: true, mode: 0o700 });
    using copy = Deno.openSync(partial, { write: true, createNew: true, mode: 0o600 });
    using _ = temporaryPath(partial);
    await fill(copy);
    await copy.syncData();
    Deno.renameSync(partial, `${this.root}${entry}/${leaf}`);
    // A link that works is kept, since its folder may hold more files, such as debug files that perf added.
    if (statIfThere(link) && Deno.realPathSync(link) === Deno.realPathSync(this.root + entry)) return;
    if (statIfThere(link)?.isDirectory) {
      return Deno.renameSync(`${this.root}${entry}/${leaf}`, `${link}/${leaf}`);
    }
    Deno.symlinkSync(`../..${entry}`, partial);
    Deno.renameSync(partial, link);
  }
}

async function writeWhole(file: Deno.FsFile, bytes: Uint8Array): Promise<void> {
  for (let done = 0; done < bytes.length;) done += await file.write(bytes.subarray(done));
}
