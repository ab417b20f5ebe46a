import { writeAll } from "../../bytes/sink.ts";
import { type Draft, hiddenDraft, namedDraft } from "./draft.ts";
import { checkPicture, checkReplaceable, type Replaces } from "./guards.ts";
import { openStream, type OutputStream, renameTarget } from "./target.ts";
import { onFile } from "../file.ts";

export interface OutputOptions {
  /**
   * By default an input of the command, a recording, a pack or a core at the path is refused. `"anything"` is
   * for a cache's own files, and for a caller that moves the earlier file aside.
   */
  readonly replaces?: Replaces;
  /** Keeps the unfinished file as `PATH.*.partial` if the process is killed, since even a part is of use. */
  readonly survivesKill?: boolean;
}

/**
 * Every output file is written through this class. The file gets its name only on `commit`, so an interrupt
 * or a full disk leaves the earlier file as it was, and no partial one. A symbolic link is followed. `-`, a
 * device or a FIFO is written to directly.
 */
export class AtomicFile implements Disposable {
  /** The path with its links followed: the name that `commit` gives the file. */
  readonly target: string;
  readonly #draft?: Draft;
  readonly #stream?: OutputStream;
  readonly #replaces?: Replaces;
  #isEmpty = true;
  #isOpen = true;

  constructor(readonly path: string, mode = 0o666, { replaces, survivesKill }: OutputOptions = {}) {
    this.#replaces = replaces;
    const earlier = checkReplaceable(path, replaces);
    const target = renameTarget(path);
    this.target = target ?? path;
    // The new file gives group and others no more access than the file that it replaces.
    if (earlier) mode &= earlier.mode! | 0o700;
    if (target === undefined) this.#stream = onFile(path, () => openStream(path));
    else this.#draft = onFile(path, () => (survivesKill ? namedDraft : hiddenDraft)(target, mode));
  }

  /** Where the bytes can be read until `commit`. */
  get partialPath(): string {
    return this.#draft?.path ?? this.path;
  }

  /** Writes after the previous write or, except in a stream, at `offset`. */
  write(bytes: Uint8Array, offset?: number): void {
    if (this.#isEmpty && this.#replaces !== "anything") checkPicture(this.path, bytes);
    this.#isEmpty = false;
    onFile(this.path, () => {
      if (!this.#draft) return this.#stream!.write(bytes);
      if (offset !== undefined) this.#draft.file.seekSync(offset, Deno.SeekMode.Start);
      writeAll(this.#draft.file, bytes);
    });
  }

  commit(): void {
    if (this.#draft) {
      // Check again, since the command may have read the file at this path after the first check.
      checkReplaceable(this.path, this.#replaces);
      onFile(this.path, () => {
        this.#draft!.file.syncSync();
        this.#draft!.publish();
      });
    }
    this[Symbol.dispose]();
  }

  /** Discards the file unless it was committed. */
  [Symbol.dispose](): void {
    if (this.#isOpen) (this.#draft ?? this.#stream)!.close();
    this.#isOpen = false;
  }
}

/** Writes a whole file through an `AtomicFile`. */
export function writeFileAtomically(
  path: string,
  bytes: Uint8Array,
  mode?: number,
  options?: OutputOptions,
): void {
  using file = new AtomicFile(path, mode, options);
  file.write(bytes);
  file.commit();
}
