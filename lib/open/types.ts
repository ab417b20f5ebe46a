import { btfSource } from "../btf/source.ts";
import { btfByteOrder } from "../btf/table/header.ts";
import { uncompressed } from "../bytes/compress/compressed_file.ts";
import { Types } from "../ctype/types.ts";
import { type DsoOptions, openDso } from "../dso/open_dso.ts";
import { sourceOf } from "../host/file.ts";
import { unlessUnreachable } from "../bytes/error.ts";
import { openBtf } from "./btf.ts";

/**
 * Opens the types of a binary, from its DWARF or BTF, or those of a raw BTF file. A binary's debug files are
 * searched for as `openDso` does.
 *
 * @example
 * openTypes("/sys/kernel/btf/vmlinux").type("task_struct").layout()
 */
export function openTypes(path: string, options: DsoOptions = {}): Types {
  const isRawBtf = unlessUnreachable(() => btfByteOrder(uncompressed(sourceOf(path)).read(0, 4)));
  if (!isRawBtf) return openDso(path, options).types;
  const source = btfSource(openBtf(path));
  return new Types({
    path,
    sources: () => [source],
    origin: () => source.origin,
    whyIncomplete: () => undefined,
  });
}
