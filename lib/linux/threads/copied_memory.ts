import { unlessUnreachable } from "../../bytes/error.ts";
import { LIMITS } from "../../bytes/limits.ts";
import { viewOf } from "../../bytes/source.ts";
import { countAtMost } from "../../bytes/tables/search.ts";
import { onFile, readText } from "../../host/file.ts";
import { parseMaps, type ProcessMapping } from "../../host/process.ts";
import type { MemoryWindow } from "../../unwind/stack_memory.ts";

interface Copy {
  readonly start: bigint;
  readonly bytes: Uint8Array;
}

/** A leaf function on x86-64 keeps its variables in this many bytes below the stack pointer. */
const RED_ZONE_BYTES = 128n;

/** The parts of a process's memory that were copied while its threads stood still. */
export class CopiedMemory implements Disposable {
  /** In the order of their addresses. Where they overlap, the later start counts. */
  readonly #copies: Copy[] = [];
  readonly #folder: string;
  #file?: Deno.FsFile;
  #mappings?: ProcessMapping[];
  #bytesLeft: number = LIMITS.stackCopyTotalBytes;

  /** `thread` is any thread that is alive. */
  constructor(thread: number) {
    this.#folder = `/proc/${thread}`;
  }

  /** Copies a stack from its pointer to the end of its mapping. */
  copyStack(pointer: bigint): void {
    const find = () => {
      const mappings = this.#mappings!;
      const mapping = mappings[countAtMost(mappings.length, (index) => mappings[index].start, pointer) - 1];
      return mapping && pointer < mapping.end ? mapping : undefined;
    };
    // The thread may be younger than the list of mappings.
    if (!this.#mappings || !find()) this.#mappings = parseMaps(readText(`${this.#folder}/maps`));
    const mapping = find();
    if (!mapping) return;
    const start = pointer - RED_ZONE_BYTES > mapping.start ? pointer - RED_ZONE_BYTES : mapping.start;
    this.copy(start, Math.min(Number(mapping.end - start), LIMITS.stackCopyBytes));
  }

  copy(start: bigint, length: number): void {
    const path = `${this.#folder}/mem`;
    const file = this.#file ??= onFile(path, () => Deno.openSync(path));
    const bytes = new Uint8Array(Math.min(length, this.#bytesLeft));
    this.#bytesLeft -= bytes.length;
    const count = unlessUnreachable(() =>
      onFile(path, () => (file.seekSync(start, Deno.SeekMode.Start), file.readSync(bytes)))
    );
    if (count) this.#copies.splice(this.#countUpTo(start), 0, { start, bytes: bytes.subarray(0, count) });
  }

  read(address: bigint, length: number): Uint8Array | undefined {
    const copy = this.#copyWith(address, length);
    return copy?.bytes.subarray(Number(address - copy.start), Number(address - copy.start) + length);
  }

  windowAt(address: number): MemoryWindow | undefined {
    const copy = this.#copyWith(BigInt(address), 1);
    return copy &&
      { view: viewOf(copy.bytes), offset: 0, start: Number(copy.start), size: copy.bytes.length };
  }

  /** Ends the copying. What was copied stays readable. */
  [Symbol.dispose](): void {
    this.#file?.close();
    this.#file = undefined;
  }

  #countUpTo(address: bigint): number {
    return countAtMost(this.#copies.length, (index) => this.#copies[index].start, address);
  }

  #copyWith(address: bigint, length: number): Copy | undefined {
    const copy = this.#copies[this.#countUpTo(address) - 1];
    return copy && Number(address - copy.start) + length <= copy.bytes.length ? copy : undefined;
  }
}
