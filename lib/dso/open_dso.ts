import { type AddressLike, toAddress } from "../bytes/address.ts";
import { uncompressed } from "../bytes/compress/compressed_file.ts";
import { ObjscopeError } from "../bytes/error.ts";
import type { ByteSource } from "../bytes/source.ts";
import { readLayout, startsLikeElf } from "../elf/header.ts";
import { gsymByteOrder } from "../gsym/file.ts";
import { sourceOf } from "../host/file.ts";
import { baseName, directoryName, type Host, openHost } from "../host/host.ts";
import { IndexFile, startsLikeIndex } from "../index/file.ts";
import { textTableKind } from "../symbol/text_tables.ts";
import { Dso } from "./dso.ts";
import { type DsoKind, type DsoRequest, kindOfName, type SearchOptions } from "./search/request.ts";
import { pathInRoot } from "./search/scope.ts";

/** Options of `openDso`. */
export interface DsoOptions extends SearchOptions {
  /** The build id that it must have. The file may then be missing or stale, if a cache has the right one. */
  readonly buildId?: string;
  /** What it is, when its name and content do not say. */
  readonly kind?: DsoKind;
  /** It belongs to a virtual machine's kernel, whose files are under `root`. */
  readonly guest?: boolean;
  /** The symbols of code that has no file: a BPF program or image, out-of-line or JIT code. */
  readonly symbols?: readonly {
    readonly name: string;
    readonly address: AddressLike;
    readonly size: number;
  }[];
}

/**
 * Opens a binary together with its debug files. `file` is the path or the bytes of an ELF file (a module may
 * be compressed) or a GSYM file, or the path of an index, kallsyms, System.map or perf map file. It can also
 * be a name: `[kernel.kallsyms]`, `[vdso]`, or a module such as `[ext4]`.
 *
 * @example
 * openDso("/bin/ls").findSymbol("malloc@plt")
 */
export function openDso(file: string | Uint8Array, options: DsoOptions = {}): Dso {
  const host = openHost(options.root);
  const known = {
    buildId: options.buildId?.toLowerCase(),
    guest: options.guest ?? (typeof file === "string" && file.startsWith("[guest.")),
    symbols: options.symbols?.map(({ name, address, size }) => ({ name, address: toAddress(address), size })),
  };
  const open = (request: DsoRequest, extra?: SearchOptions) =>
    new Dso({ ...known, ...request }, { ...options, ...extra }, host);
  if (typeof file !== "string") return open(namedFile(sourceOf(file), "<bytes>", options.kind ?? "user"));
  const kind = options.kind ?? kindOfName(file);
  if (/^\[.*\]\w*$/.test(file) || known.symbols || /^(bpf|ool)/.test(kind)) return open({ kind, path: file });
  const path = pathInRoot(file, options.root);
  if (known.buildId && kind !== "kernel") return open({ kind, path });
  // /proc/kallsyms claims to be empty.
  if (path === "/proc/kallsyms") return open({ kind: "kernel", path }, { kallsyms: path });
  const source = host.open(path);
  if (startsLikeIndex(source)) {
    return open({ ...namedFile(new IndexFile(source).part("elf"), path, "user"), isIndex: true });
  }
  const start = source.read(0, Math.min(source.size, 4096));
  const table = startsLikeElf(start) || gsymByteOrder(start)
    ? undefined
    : kind === "jit"
    ? kind
    : textTableKind(start);
  if (table === "jit") return open({ kind: "jit", path });
  if (table === "kallsyms") return open({ kind: "kernel", path }, { kallsyms: path, vmlinux: undefined });
  if (baseName(path) === "kcore") {
    return open({ kind: "kernel", path }, { kallsyms: kallsymsBeside(host, path), vmlinux: undefined });
  }
  return open(namedFile(source, path, options.kind ?? (/^vmlinux/.test(baseName(path)) ? "kernel" : kind)));
}

function namedFile(source: ByteSource, path: string, kind: DsoKind): DsoRequest {
  if (gsymByteOrder(source.read(0, Math.min(source.size, 4)))) {
    return { kind: "user", path, source, isNamed: true, isGsym: true };
  }
  // A compressed file is unpacked only when it is first used.
  if (kind !== "module") readLayout(uncompressed(source));
  return { kind, path, source, isNamed: true };
}

function kallsymsBeside(host: Host, kcore: string): string {
  const path = `${directoryName(kcore)}/kallsyms`;
  try {
    return host.realPath(path);
  } catch {
    throw new ObjscopeError("not-found", "a kcore has no symbols, and there is no kallsyms beside it", {
      path: kcore,
    });
  }
}
