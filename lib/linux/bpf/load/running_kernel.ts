import { Btf } from "../../../btf/btf.ts";
import type { BtfKind } from "../../../btf/table/kinds.ts";
import type { BtfType } from "../../../btf/type.ts";
import { uncompressed } from "../../../bytes/compress/compressed_file.ts";
import { ObjscopeError, unlessUnreachable } from "../../../bytes/error.ts";
import { memorySource } from "../../../bytes/source.ts";
import { decodeText, stringAt } from "../../../bytes/text.ts";
import { hostAt, textOf } from "../../../host/host.ts";
import { addressOf, checked, Descriptor, ERRNO, syscall } from "../../sys/libc.ts";
import { bpf } from "../../sys/bpf_call.ts";

const BTF_DIRECTORY = "/sys/kernel/btf";

/** A kernel type, and the descriptor of the module's BTF that has it: 0 for the kernel's own. */
export interface KernelType {
  readonly type: BtfType;
  readonly fd: number;
}

/** What a loader asks of the running kernel. Each source is read once, and only if it is needed. */
export class RunningKernel implements Disposable {
  #btf?: Btf;
  #modules?: Btf[];
  #moduleFds?: Map<string, Descriptor>;
  #kallsyms?: string;
  #config?: Map<string, string>;

  get btf(): Btf {
    const btf = this.#btf ??= unlessUnreachable(() => readBtf("vmlinux"));
    if (btf) return btf;
    throw new ObjscopeError(
      "unsupported",
      `this kernel has no readable ${BTF_DIRECTORY}/vmlinux (CONFIG_DEBUG_INFO_BTF)`,
    );
  }

  get modules(): Btf[] {
    return this.#modules ??= hostAt().list(BTF_DIRECTORY).filter(({ name }) => name !== "vmlinux").flatMap(
      ({ name }) => unlessUnreachable(() => readBtf(name, () => this.btf)) ?? [],
    );
  }

  /** Looks in the kernel and then in its modules, or only in the module named. */
  findType(name: string, kind: BtfKind, moduleName?: string): KernelType | undefined {
    const [own] = moduleName && moduleName !== "vmlinux" ? [] : this.btf.findTypes(name, kind);
    if (own) return { type: own, fd: 0 };
    for (const module of this.modules) {
      const owner = module.path.slice(BTF_DIRECTORY.length + 1);
      const [type] = (moduleName ?? owner) === owner ? module.findTypes(name, kind) : [];
      const descriptor = type?.btf === module && (this.#moduleFds ??= openModuleBtfs()).get(owner);
      if (descriptor) return { type, fd: descriptor.fd };
    }
  }

  /** The distinct addresses that kallsyms gives a name. */
  addressesOf(name: string): bigint[] {
    const text = this.#kallsyms ??= textOf(hostAt(), "/proc/kallsyms") ?? "";
    const pattern = new RegExp(`^(\\w+) \\w ${RegExp.escape(name)}(\\.llvm\\.\\d+)?(\\t|$)`, "gm");
    return [...new Set(text.matchAll(pattern).map(([, digits]) => BigInt(`0x${digits}`)))];
  }

  /** The CONFIG_ options that are set, with their values as written. */
  get config(): ReadonlyMap<string, string> {
    if (this.#config) return this.#config;
    const paths = [`/boot/config-${Deno.osRelease()}`, "/proc/config.gz"];
    const bytes = paths.values().map((path) => unlessUnreachable(() => hostAt().readFile(path))).find(
      Boolean,
    );
    if (!bytes) {
      const cause = `the kernel's configuration is in neither ${paths.join(" nor ")}`;
      throw new ObjscopeError(
        "not-found",
        `${cause} (give the kconfig externs with --set CONFIG_NAME=VALUE)`,
      );
    }
    const source = uncompressed(memorySource(bytes));
    const lines = decodeText(source.read(0, source.size)).matchAll(/^(CONFIG_\w+)=(.*)/gm);
    return this.#config = new Map(lines.map(([, name, value]) => [name, value]));
  }

  /** What the names of system calls' entry functions start with. */
  get syscallPrefix(): string {
    const wrapped = Deno.build.arch === "x86_64" ? "__x64_sys_" : "__arm64_sys_";
    return this.addressesOf(`${wrapped}bpf`).length > 0 ? wrapped : "__se_sys_";
  }

  [Symbol.dispose](): void {
    for (const descriptor of this.#moduleFds?.values() ?? []) descriptor[Symbol.dispose]();
  }
}

function readBtf(name: string, base?: () => Btf): Btf {
  const path = `${BTF_DIRECTORY}/${name}`;
  return new Btf(hostAt().readFile(path), { path, base });
}

/** LINUX_VERSION_CODE. Ubuntu's and Debian's releases do not tell the upstream version, so they keep it elsewhere. */
export function versionCode(): number {
  const text = textOf(hostAt(), "/proc/version_signature")?.trim().split(" ")[2] ??
    /\bDebian (\d+\.\d+\.\d+)/.exec(textOf(hostAt(), "/proc/sys/kernel/version") ?? "")?.[1] ??
    Deno.osRelease();
  const [major, minor, patch = 0] = text.split(".").map((part) => parseInt(part));
  return major << 16 | minor << 8 | Math.min(patch, 255);
}

/** Before Linux 5.11, maps and programs count as locked memory, of which the default limit allows very little. */
export function allowLockedMemory(): void {
  const RLIMIT_MEMLOCK = 8;
  if (versionCode() < 0x050b00) syscall("prlimit64", 0, RLIMIT_MEMLOCK, new Uint8Array(16).fill(0xff), 0);
}

/** A module's types are passed to the kernel by descriptor, and those are found only by going through all ids. */
function openModuleBtfs(): Map<string, Descriptor> {
  const found = new Map<string, Descriptor>();
  for (let id = 0;;) {
    const next = bpf("nextBtf", { id });
    if (next.result === -ERRNO.ENOENT) return found;
    checked(next.result, "cannot list the BTF of kernel modules");
    const { result: fd } = bpf("openBtf", { id: id = next.output("next") });
    if (fd < 0) continue;
    // struct bpf_btf_info: name at 16, name_len at 24, kernel_btf at 28.
    const name = new Uint8Array(64);
    const info = new BigUint64Array([0n, 0n, addressOf(name), BigInt(name.length)]);
    bpf("getInfo", { fd, size: info.byteLength, info: new Uint8Array(info.buffer) });
    const descriptor = new Descriptor(fd);
    if (info[3] >> 32n) found.set(stringAt(name, 0), descriptor);
    else descriptor[Symbol.dispose]();
  }
}
