import { Btf } from "../btf/btf.ts";
import { btfByteOrder } from "../btf/header.ts";
import { decompress } from "../bytes/decompress.ts";
import { ObjscopeError } from "../bytes/error.ts";
import { type ByteSource, memorySource } from "../bytes/source.ts";
import { Elf } from "../elf/elf.ts";
import { sourceOf } from "../host/file.ts";
import { directoryName } from "../host/host.ts";

/** How to open BTF. */
export interface BtfOptions {
  /**
   * The kernel's BTF, for a module's split BTF; other files ignore it. The default is the module's own
   * .BTF.base section or else, as in /sys/kernel/btf, the file `vmlinux` beside it.
   */
  readonly base?: string | Uint8Array | Btf;
}

/**
 * Opens BTF: a raw file or an ELF file's .BTF section, gzipped or not. There is nothing to close.
 *
 * @example
 * openBtf("/sys/kernel/btf/vmlinux").type("struct task_struct").member("pid")
 */
export function openBtf(file: string | Uint8Array, options: BtfOptions = {}): Btf {
  const { base } = options;
  const given = base === undefined ? undefined : () => base instanceof Btf ? base : readBtf(sourceOf(base));
  const beside = typeof file === "string" ? () => kernelBeside(file) : undefined;
  return readBtf(sourceOf(file), given, beside);
}

type FindBase = () => Btf | undefined;

function readBtf(packed: ByteSource, givenBase?: FindBase, defaultBase?: FindBase): Btf {
  const path = packed.name;
  const source = unpacked(packed);
  const magic = source.read(0, Math.min(source.size, 4));
  if (btfByteOrder(magic)) {
    return new Btf(source.read(0, source.size), { path, base: givenBase ?? defaultBase });
  }
  if (String.fromCharCode(...magic) !== "\x7fELF") {
    throw new ObjscopeError("malformed", "is neither BTF nor an ELF file", { path });
  }
  const elf = new Elf(source);
  const data = (name: string) => elf.section(name) && elf.sectionData(name);
  const bytes = data(".BTF");
  if (!bytes?.length) {
    const advice = elf.machine === "EM_BPF"
      ? "compile it with -g"
      : "a kernel gets one from CONFIG_DEBUG_INFO_BTF";
    throw new ObjscopeError("not-found", `has no .BTF section (${advice})`, { path });
  }
  const pointerSize = elf.wordBytes;
  const ownBytes = data(".BTF.base");
  const ownBase = ownBytes && (() => new Btf(ownBytes, { path, section: ".BTF.base", pointerSize }));
  const base = ownBase ?? givenBase ?? defaultBase;
  return new Btf(bytes, { path, section: ".BTF", ext: data(".BTF.ext"), base, pointerSize });
}

function unpacked(source: ByteSource): ByteSource {
  const [first, second] = source.read(0, Math.min(source.size, 2));
  if (first !== 0x1f || second !== 0x8b) return source;
  return memorySource(decompress("gzip", source.read(0, source.size), { path: source.name }), source.name);
}

function kernelBeside(path: string): Btf | undefined {
  try {
    return readBtf(sourceOf(`${directoryName(path)}/vmlinux`));
  } catch (error) {
    if (error instanceof ObjscopeError && error.code === "not-found") return undefined;
    throw error;
  }
}
