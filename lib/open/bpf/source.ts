import { BpfObject } from "../../bpf/object.ts";
import { Btf } from "../../btf/btf.ts";
import type { ByteOrder } from "../../bytes/cursor.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { memorySource } from "../../bytes/source.ts";
import { Elf } from "../../elf/elf.ts";
import { type ClangRun, findClang, runClang } from "../../host/clang.ts";
import { fileSource, onFile } from "../../host/file.ts";
import { openBtf } from "../btf.ts";

/** How to compile a BPF program. */
export interface BpfCompileOptions {
  /** The kernel whose types `#include "vmlinux.h"` gets. By default, the running one. */
  readonly btf?: string | Btf;
  /** The CPU whose registers `BPF_KPROBE` and the like read, as `uname -m` names it. By default, this machine's. */
  readonly arch?: string;
  /** The compiler. By default $CLANG, `clang` or the newest `clang-N`. */
  readonly clang?: string;
  /** More arguments for clang, such as `-mcpu=v4` or `-DDEBUG`. They come last, so they override ours. */
  readonly flags?: readonly string[];
  /** Is given clang's warnings and errors, if there are any. */
  readonly onDiagnostics?: (text: string) => void;
}

/** A compiled object, opened and as the bytes of its file. */
export interface BpfCompilation {
  readonly object: BpfObject;
  readonly bytes: Uint8Array;
}

const RUNNING_KERNEL_BTF = "/sys/kernel/btf/vmlinux";

/** For each CPU: its name in `__TARGET_ARCH_`, as libbpf's bpf_tracing.h tests it, and its byte order. */
const ARCHITECTURES: Record<string, readonly [string, ByteOrder]> = {
  x86_64: ["x86", "little"],
  aarch64: ["arm64", "little"],
  arm: ["arm", "little"],
  ppc64: ["powerpc", "big"],
  ppc64le: ["powerpc", "little"],
  s390x: ["s390", "big"],
  riscv64: ["riscv", "little"],
  loongarch64: ["loongarch", "little"],
  mips: ["mips", "big"],
};
const OTHER_SPELLINGS: Record<string, string> = {
  x86: "x86_64",
  amd64: "x86_64",
  arm64: "aarch64",
  s390: "s390x",
  riscv: "riscv64",
};

/**
 * Compiles a C file to BPF with clang, with optimization and BTF, and opens the result. No file is left
 * behind.
 *
 * @example
 * compileBpf("trace.bpf.c", { flags: ["-mcpu=v3"] }).object.needs().minimumKernel
 */
export function compileBpf(path: string, options: BpfCompileOptions = {}): BpfCompilation {
  // A missing file or a directory is reported as for any other input.
  fileSource(path);
  const clang = options.clang ?? findClang();
  const compile = (includes: string[]) =>
    runClang(clang, [
      ...includes,
      ...standardFlags(options.arch ?? Deno.build.arch),
      ...options.flags ?? [],
      ...["-c", /^[-@]/.test(path) ? `./${path}` : path, "-o", "-"],
    ]);
  // The header is megabytes long, and a project may have its own: unless a kernel is named, wait to be asked.
  let run = options.btf ? withKernelHeader(options.btf, compile) : compile([]);
  if (!options.btf && /'vmlinux\.h' file not found/.test(run.diagnostics)) {
    run = withKernelHeader(runningKernel(path), compile);
  }
  if (run.diagnostics) options.onDiagnostics?.(run.diagnostics);
  if (!run.success) throw new ObjscopeError("malformed", failure(clang, run.diagnostics), { path });
  return { object: new BpfObject(new Elf(memorySource(run.output, path))), bytes: run.output };
}

function standardFlags(given: string): string[] {
  const arch = Object.hasOwn(OTHER_SPELLINGS, given) ? OTHER_SPELLINGS[given] : given;
  if (!Object.hasOwn(ARCHITECTURES, arch)) {
    throw new ObjscopeError(
      "usage",
      `Cannot compile for ${given}: expected ${Object.keys(ARCHITECTURES).join(", ")}`,
    );
  }
  const [libbpfName, byteOrder] = ARCHITECTURES[arch];
  return [
    ...["-target", byteOrder === "big" ? "bpfeb" : "bpfel", "-O2", "-g", "-Wall", "-fno-stack-protector"],
    `-D__TARGET_ARCH_${libbpfName}`,
    // Without it, glibc's headers take the machine for i386 and want files that only multilib has.
    ...arch === "x86_64" ? ["-D__x86_64__"] : [],
    // Debian keeps <asm/types.h> in a folder that clang searches only for the machine's own target.
    ...[arch, Deno.build.arch].flatMap((each) => ["-idirafter", `/usr/include/${each}-linux-gnu`]),
  ];
}

function runningKernel(path: string): Btf {
  try {
    return openBtf(RUNNING_KERNEL_BTF);
  } catch (error) {
    if (!(error instanceof ObjscopeError)) throw error;
    const cause =
      `it includes vmlinux.h, which cannot be made (${error.message}): name a kernel's BTF with --btf`;
    throw new ObjscopeError(error.code, cause, { path });
  }
}

function withKernelHeader(kernel: string | Btf, compile: (includes: string[]) => ClangRun): ClangRun {
  const header = (kernel instanceof Btf ? kernel : openBtf(kernel)).format("c");
  const directory = onFile("the temporary folder", () => Deno.makeTempDirSync({ prefix: "objscope-" }));
  try {
    onFile(directory, () => Deno.writeTextFileSync(`${directory}/vmlinux.h`, header));
    // The folder's random name must not make each build differ.
    return compile(["-I", directory, `-fdebug-prefix-map=${directory}=.`]);
  } finally {
    Deno.removeSync(directory, { recursive: true });
  }
}

function failure(clang: string, diagnostics: string): string {
  const first = /^.*\berror: .*/m.exec(diagnostics)?.[0] ?? diagnostics.split("\n", 1)[0];
  const hints: [RegExp, string][] = [
    [/'bpf\/\w+\.h' file not found/, "libbpf's headers are in the package libbpf-dev or libbpf-devel"],
    [
      /No available targets|unknown target triple/,
      "this clang was built without BPF, as Apple's is: set CLANG to another",
    ],
  ];
  const hint = hints.find(([pattern]) => pattern.test(first))?.[1];
  return `${clang.split("/").at(-1)} failed${first && `: ${first}`}${hint ? ` (${hint})` : ""}`;
}
