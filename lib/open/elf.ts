import { Elf } from "../elf/elf.ts";
import { sourceOf } from "../host/file.ts";

/**
 * Opens an ELF file, from a path or from bytes. There is nothing to close.
 *
 * @example
 * openElf("/bin/ls").sections()
 */
export function openElf(file: string | Uint8Array): Elf {
  return new Elf(sourceOf(file));
}
