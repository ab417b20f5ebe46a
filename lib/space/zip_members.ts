// Android maps a library straight from its APK, where it is stored uncompressed and on a page boundary. The
// mapping then names the APK, and only its file offset tells which library it is.
import { memberPath } from "../archive/contents.ts";
import type { Entry } from "../archive/member.ts";
import { isZip, readZip } from "../archive/zip.ts";
import { unlessUnreachable } from "../bytes/error.ts";
import type { ByteSource } from "../bytes/source.ts";
import { countAtMost } from "../bytes/tables/search.ts";
import { startsLikeElf } from "../elf/header.ts";

/** An ELF file that is stored in a zip file. */
export interface ZipMember {
  /** Such as `/data/app/base.apk!/lib/arm64-v8a/libgame.so`. */
  readonly path: string;
  readonly offset: bigint;
  readonly size: number;
}

/** The libraries in one zip file, by the offsets at which they are mapped. */
export class ZipMembers {
  readonly #found = new Map<Entry, ZipMember & { readonly source: ByteSource } | undefined>();

  private constructor(readonly path: string, readonly entries: readonly Entry[]) {}

  /** Undefined unless `open` gives a zip file that can be read. */
  static of(path: string, open: () => ByteSource | undefined): ZipMembers | undefined {
    return unlessUnreachable(() => {
      const source = open();
      if (!source || !isZip(source.read(0, Math.min(source.size, 4)))) return undefined;
      return new ZipMembers(path, readZip(source, []).sort((a, b) => a.headerOffset - b.headerOffset));
    });
  }

  /** Gives the same object for every offset in one member. */
  at(fileOffset: bigint): ZipMember & { readonly source: ByteSource } | undefined {
    const { entries } = this;
    const entry =
      entries[countAtMost(entries.length, (index) => entries[index].headerOffset, Number(fileOffset)) - 1];
    const member = entry &&
      this.#found.getOrInsertComputed(entry, () => unlessUnreachable(() => this.#read(entry)));
    return member && holds(member, fileOffset) ? member : undefined;
  }

  #read(entry: Entry): ZipMember & { readonly source: ByteSource } | undefined {
    const { name, size, offset } = entry;
    if (offset === null) return undefined;
    const path = memberPath(this.path, "zip", name);
    const source = entry.open(path);
    return startsLikeElf(source.read(0, 4)) ? { path, offset: BigInt(offset), size, source } : undefined;
  }
}

export function holds({ offset, size }: ZipMember, fileOffset: bigint): boolean {
  return fileOffset >= offset && fileOffset - offset < size;
}
