import type { Dwarf } from "../dwarf.ts";

/** What a DWARF 5 line table may say of a source file's content. */
export interface RecordedFile {
  /** DW_LNCT_MD5, in lower-case hex. */
  readonly md5?: string;
  /** The file itself, from `clang -gembed-source`. */
  readonly text?: Uint8Array;
}

/** Looks `path` up in the line table of the unit that has the code at `address`. */
export function recordedFile(dwarf: Dwarf, address: bigint, path: string): RecordedFile | undefined {
  const header = dwarf.unitAt(address)?.lineHeader;
  const { strings } = dwarf.context;
  for (let file = 0; header && file < header.fileCount; file++) {
    if (strings.text(header.path(file)) === path) return header.content(file);
  }
  return undefined;
}
