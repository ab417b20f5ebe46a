import type { ByteSource } from "../../bytes/source.ts";
import type { Host } from "../../host/host.ts";
import type { SourceRow } from "../../symbol/listed_lines.ts";
import type { NamedRange } from "../../symbol/symbol_list.ts";

/** What kind of code a DSO holds, which decides where its symbols are looked for. */
export type DsoKind = "user" | "kernel" | "module" | "vdso" | "jit" | "bpf-program" | "bpf-image" | "ool";

/** Extra path patterns for each search, tried before the built-in ones. docs/debug-files.md has the fields. */
export interface SearchPatterns {
  readonly debug?: readonly string[];
  readonly vmlinux?: readonly string[];
  readonly vdso?: readonly string[];
  /** Folders to walk, or files. */
  readonly module?: readonly string[];
}

/** Where to look for files, and how to show names. */
export interface SearchOptions {
  /** A folder that stands for the target's `/`. Every path resolves inside it. */
  readonly root?: string;
  /** Folders laid out like /usr/lib/debug, or holding debug files directly. */
  readonly debugDirs?: readonly string[];
  readonly vmlinux?: string;
  readonly kallsyms?: string;
  readonly vdso?: string;
  /** The target's kernel release, as `uname -r` gives it. */
  readonly release?: string;
  /** The target's architecture, as `uname -m` gives it. */
  readonly arch?: string;
  readonly patterns?: SearchPatterns;
  /** perf's build-id cache. The default is ~/.debug, or `.debug` in `root`. */
  readonly buildIdCache?: string;
  /** True also looks in this machine's debuginfod cache when `root` is given. Nothing is downloaded. */
  readonly debuginfodCache?: boolean;
  /** Packages of split DWARF (.dwp files) to try before the one beside the binary. */
  readonly dwarfPackages?: readonly string[];
  /** False ignores the indexes that `writeIndex` makes, and reads the debug files themselves. */
  readonly index?: boolean;
  /** False keeps names mangled. */
  readonly demangle?: boolean;
  /** @internal An index is used only if no DWARF is found. */
  readonly prefersDwarf?: boolean;
  /** @internal Stands for `root` as the tree of the user's own paths and caches. */
  readonly userHost?: Host;
}

/** All that is known of one binary before any file is opened. */
export interface DsoRequest {
  readonly kind: DsoKind;
  /** As the target knows it: a path, or a name such as `[vdso]` or `[ext4]`. */
  readonly path: string;
  /** The identity that every file must have. */
  readonly buildId?: string;
  /** For a binary without a build id, the hash of content that its file must have. */
  readonly contentId?: string;
  /** It belongs to a virtual machine's kernel, whose tree is the host given. */
  readonly guest?: boolean;
  /** The binary's actual bytes, such as the file behind a live mapping. `path` then only guides the search. */
  readonly source?: ByteSource;
  /** `path` is an index, and `source` is the ELF file within it. */
  readonly isIndex?: boolean;
  /** The user named `source`, so damage to it is an error rather than a miss. */
  readonly isNamed?: boolean;
  /** `source` is a GSYM file rather than ELF. */
  readonly isGsym?: boolean;
  /** Why the file at `path` must not be used: it was deleted, say, or its inode is not the recorded one. */
  readonly staleBecause?: string;
  /** Symbols from elsewhere than a file: BPF programs, jitdump. */
  readonly symbols?: readonly NamedRange[];
  /** With `symbols`, the source lines and the machine code that are known. The code starts at the first symbol. */
  readonly lines?: readonly SourceRow[];
  readonly code?: Uint8Array;
}

/** The kind that a mapping's name alone implies, by perf's conventions. */
export function kindOfName(path: string): DsoKind {
  if (/^\[(guest\.)?kernel\.kallsyms/.test(path)) return "kernel";
  if (/^\[vdso(32|x32)?\]$/.test(path)) return "vdso";
  if (/^\[[\w-]+\]$|\.ko(\.(gz|xz|zst))?$/.test(path) && path !== "[vsyscall]") return "module";
  if (/(^|\/)perf-\d+\.map$/.test(path)) return "jit";
  if (/^bpf_prog_[0-9a-f]{16}[^/]*$/.test(path)) return "bpf-program";
  return /^bpf_(trampoline|dispatcher)_\w+$/.test(path) ? "bpf-image" : "user";
}

/** The search options of a call that reads the very file that it is given, and looks only for its debug file. */
export interface DebugFileOptions {
  /** More folders in which to look for the debug file. */
  readonly debugDirs?: readonly string[];
  /** Whether C++ and Rust names are demangled. The default is true. */
  readonly demangle?: boolean;
  /** Whether files that were downloaded from debuginfod are used. */
  readonly debuginfodCache?: boolean;
}
