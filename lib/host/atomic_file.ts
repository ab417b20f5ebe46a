import { writeAll } from "../bytes/sink.ts";
import { onFile } from "./file.ts";

/** Writes all of `bytes`: one write may take only a part. */
/** An output file that takes its name only on `commit`, so that a kill or a full disk loses nothing. */
export class AtomicFile implements Disposable {
  /** Where the bytes are until `commit`. */
  readonly partialPath: string;
  readonly #file: Deno.FsFile;
  #open = true;

  constructor(readonly path: string, mode = 0o666) {
    this.partialPath = `${path}.${crypto.randomUUID().slice(0, 8)}.partial`;
    this.#file = onFile(path, () => Deno.openSync(this.partialPath, { write: true, createNew: true, mode }));
  }

  /** Writes after the previous write, or at `offset`. */
  write(bytes: Uint8Array, offset?: number): void {
    onFile(this.path, () => {
      if (offset !== undefined) this.#file.seekSync(offset, Deno.SeekMode.Start);
      writeAll(this.#file, bytes);
    });
  }

  commit(): void {
    onFile(this.path, () => {
      this.#file.syncSync();
      Deno.renameSync(this.partialPath, this.path);
    });
    this.#open = false;
    this.#file.close();
  }

  /** Discards the file unless it was committed. */
  [Symbol.dispose](): void {
    if (!this.#open) return;
    this.#open = false;
    this.#file.close();
    onFile(this.partialPath, () => Deno.removeSync(this.partialPath));
  }
}

export function writeFileAtomically(path: string, bytes: Uint8Array, mode?: number): void {
  onFile(path, () => {
    // Renaming over /dev/null, /dev/stdout or a FIFO would replace it rather than write to it.
    if (isStream(path)) return Deno.writeFileSync(path, bytes);
    using file = new AtomicFile(path, mode);
    file.write(bytes);
    file.commit();
  });
}

function isStream(path: string): boolean {
  try {
    const info = Deno.statSync(path);
    return path === "/dev/stdout" || !(info.isFile || info.isDirectory);
  } catch {
    return false;
  }
}
