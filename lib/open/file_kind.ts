import { archiveFormat, isLinkerScript } from "../archive/contents.ts";
import { isTar } from "../archive/tar.ts";
import { btfByteOrder } from "../btf/table/header.ts";
import { uncompressed } from "../bytes/compress/compressed_file.ts";
import { isDamage } from "../bytes/error.ts";
import type { ByteSource } from "../bytes/source.ts";
import { decodeText } from "../bytes/text.ts";
import { readLayout, startsLikeElf } from "../elf/header.ts";
import { gsymByteOrder } from "../gsym/file.ts";
import { sourceOf } from "../host/file.ts";
import { startsLikeIndex } from "../index/file.ts";
import { hwpmcByteOrder } from "../recording/hwpmc/layout.ts";
import { isFolded } from "../recording/imported/folded.ts";
import { isPprof } from "../recording/imported/pprof.ts";
import { isPerfData } from "../recording/perf/header.ts";
import { inputOf } from "../recording/stream/input.ts";
import { textTableKind } from "../symbol/text_tables.ts";

/**
 * What a file holds, and so which function opens it: `elf` (`openElf`, `openDso`), `core` (`openCore`), `bpf`
 * (`openBpf`), `btf` (`openBtf`), `archive` and `zip` (`openArchive`), `recording` and `pack` (`openProfile`),
 * and `kallsyms`, `jit-map`, `gsym` and `index` (`openDso`). No function opens a `linker-script` or an
 * `unknown` file.
 */
export type FileKind =
  | "elf"
  | "core"
  | "bpf"
  | "btf"
  | "archive"
  | "zip"
  | "recording"
  | "pack"
  | "kallsyms"
  | "jit-map"
  | "index"
  | "gsym"
  | "linker-script"
  | "unknown";

const SNIFFED_BYTES = 1 << 16;
const SEMICOLON = 0x3b;

/**
 * Tells what a file is by its content, looking through gzip, xz and zstd compression. It throws only if the
 * file cannot be read, so a scan can skip what it does not want without matching error messages.
 *
 * @example
 * ["/bin/ls", "/etc/passwd"].map((path) => fileKind(path))
 */
export function fileKind(file: string | Uint8Array): FileKind {
  // It claims to be empty.
  if (file === "/proc/kallsyms") return "kallsyms";
  const source = sourceOf(file);
  try {
    return kindOf(uncompressed(source));
  } catch (error) {
    if (isDamage(error)) return "unknown";
    throw error;
  }
}

function kindOf(source: ByteSource): FileKind {
  const start = source.read(0, Math.min(source.size, SNIFFED_BYTES));
  if (startsLikeElf(start)) {
    const { type, machine } = readLayout(source).header;
    return type === "CORE" ? "core" : machine === "EM_BPF" ? "bpf" : "elf";
  }
  if (startsLikeIndex(source)) return "index";
  const format = archiveFormat(start);
  if (format) return format === "zip" ? "zip" : "archive";
  if (gsymByteOrder(start)) return "gsym";
  if (btfByteOrder(start)) return "btf";
  if (isPerfData(start) || hwpmcByteOrder(start)) return "recording";
  if (isTar(start)) return decodeText(start).includes('"objscope-pack"') ? "pack" : "unknown";
  if (isLinkerScript(start)) return "linker-script";
  const table = start.subarray(0, 512).includes(0) ? undefined : textTableKind(start);
  if (table) return table === "jit" ? "jit-map" : table;
  // Many text files have lines that end in a number, so folded stacks must also show a caller.
  const hasCallers = start.includes(SEMICOLON);
  return isPprof(start) || (hasCallers && isFolded(inputOf(source), start)) ? "recording" : "unknown";
}
