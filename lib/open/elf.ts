import { uncompressed } from "../bytes/compress/compressed_file.ts";
import { Elf } from "../elf/elf.ts";
import { sourceOf } from "../host/file.ts";

/**
 * Opens an ELF file, from a path or from bytes. A file compressed with gzip, xz or zstd, such as a kernel
 * module, is unpacked in memory. There is nothing to close.
 *
 * @example
 * openElf("/bin/ls").sections()
 */
export function openElf(file: string | Uint8Array): Elf {
  return new Elf(uncompressed(sourceOf(file)));
}
