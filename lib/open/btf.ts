import { isTar, readTar } from "../archive/mod.ts";
import { Btf } from "../btf/btf.ts";
import { btfByteOrder } from "../btf/table/header.ts";
import { rebase } from "../btf/table/rebase.ts";
import { uncompressed } from "../bytes/compress/compressed_file.ts";
import { ObjscopeError } from "../bytes/error.ts";
import type { ByteSource } from "../bytes/source.ts";
import { Elf } from "../elf/elf.ts";
import { wordBytesOf } from "../elf/internals.ts";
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
 * Opens the BTF in a raw BTF file or in an ELF file's .BTF section. The file may be compressed, or be the
 * only file of a tar archive, as in BTFHub. There is nothing to close.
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
  const source = unarchived(uncompressed(packed));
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
  const pointerSize = wordBytesOf(elf);
  const ownBytes = data(".BTF.base");
  const context = { path, section: ".BTF", ext: data(".BTF.ext"), pointerSize };
  if (!ownBytes) return new Btf(bytes, { ...context, base: givenBase ?? defaultBase });
  const module = new Btf(bytes, {
    ...context,
    base: () => new Btf(ownBytes, { ...context, section: ".BTF.base" }),
  });
  const kernel = module.base && givenBase?.();
  return kernel ? new Btf(rebase(module, kernel), { ...context, base: () => kernel }) : module;
}

function unarchived(source: ByteSource): ByteSource {
  if (!isTar(source.read(0, Math.min(source.size, 512)))) return source;
  const members = [...readTar(source).values()];
  if (members.length === 1) return members[0];
  const cause = `is an archive of ${members.length} files, where one file of BTF was expected`;
  throw new ObjscopeError("malformed", cause, { path: source.name });
}

function kernelBeside(path: string): Btf | undefined {
  try {
    return readBtf(sourceOf(`${directoryName(path)}/vmlinux`));
  } catch (error) {
    if (error instanceof ObjscopeError && error.code === "not-found") return undefined;
    throw error;
  }
}
