import { uncompressed } from "../bytes/compress/compressed_file.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { type ByteSource, memorySource } from "../bytes/source.ts";
import { printsAsSummary } from "../bytes/summary.ts";
import { Elf } from "../elf/elf.ts";
import { startsLikeElf } from "../elf/header.ts";
import { type ArchiveFormat, type Contents, memberPath } from "./contents.ts";
import type { Entry } from "./member.ts";

/** Each read by range opens the file again, so a member of up to this size is read in one call. */
const READ_WHOLE_BYTES = 1 << 20;

/** One file in an archive. */
export class ArchiveMember {
  /** The member's name in the archive. Two members may have the same name. */
  readonly name: string;
  /**
   * A path that `openElf`, `openDso` and the commands take: `lib.a(member.o)` or `app.apk!/lib/libx.so`. If
   * two members have the same name, the second is written `lib.a(member.o#2)`.
   */
  readonly path: string;
  /** The member's size in bytes, uncompressed. */
  readonly size: number;
  readonly #entry: Entry;

  /** @internal */
  constructor(path: string, entry: Entry) {
    this.name = entry.name;
    this.path = path;
    this.size = entry.size;
    this.#entry = entry;
  }

  /** Where the member's bytes start in the archive. Null for a compressed member, and in a thin archive. */
  get fileOffset(): bigint | null {
    const { offset } = this.#entry;
    return offset === null ? null : BigInt(offset);
  }

  /** Whether the member is an ELF file. A library may also hold LLVM bitcode, or Rust or Go metadata. */
  get isElf(): boolean {
    const source = this.#open();
    return startsLikeElf(source.read(0, Math.min(source.size, 4)));
  }

  /** A copy of the member's content, uncompressed. */
  bytes(): Uint8Array {
    const source = this.#open();
    return source.read(0, source.size).slice();
  }

  /** Opens the member as an ELF file. Throws if it is not one. */
  elf(): Elf {
    const source = this.#open();
    const isSmall = source.size <= READ_WHOLE_BYTES;
    return new Elf(uncompressed(isSmall ? memorySource(source.read(0, source.size), source.name) : source));
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `ArchiveMember ${this.path}: ${this.size} bytes`;
  }

  /** @internal */
  toJSON(): unknown {
    const { name, path, size, fileOffset } = this;
    return { name, path, size, fileOffset };
  }

  #open(): ByteSource {
    return this.#entry.open(this.path);
  }
}

/**
 * A static library or a zip file. Members are read in place, on first use.
 *
 * @example
 * openArchive("/usr/lib/x86_64-linux-gnu/libc.a").member("printf.o").elf().symbols()
 */
export class Archive {
  readonly path: string;
  readonly format: ArchiveFormat;
  /** The damage that cut the list of members short, if there is any. */
  readonly warnings: string[];
  readonly #members = new Map<string, ArchiveMember>();

  /** @internal */
  constructor(path: string, { format, entries, warnings }: Contents) {
    this.path = path;
    this.format = format;
    this.warnings = warnings;
    for (const [name, entry] of entries) {
      this.#members.set(name, new ArchiveMember(memberPath(path, format, name), entry));
    }
  }

  /** Every member, in the archive's order. The linker's symbol index and a zip file's folders are left out. */
  members(): ArchiveMember[] {
    return [...this.#members.values()];
  }

  /** The first member with this name, or undefined if there is none. `name#2` finds the second. */
  findMember(name: string): ArchiveMember | undefined {
    return this.#members.get(name);
  }

  /** The first member with this name. Throws `not-found` if there is none. */
  member(name: string): ArchiveMember {
    const found = this.findMember(name);
    if (!found) throw new ObjscopeError("not-found", `no member named ${name}`, { path: this.path });
    return found;
  }

  static {
    printsAsSummary(this);
  }

  /** A one-line summary. */
  toString(): string {
    return `Archive ${this.path}: ${this.format}, ${this.#members.size} members`;
  }

  /** @internal */
  toJSON(): unknown {
    return { path: this.path, format: this.format, members: this.members() };
  }
}
