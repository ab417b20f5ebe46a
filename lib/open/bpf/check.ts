import { checkAgainst } from "../../bpf/check/check.ts";
import { DataAddresses } from "../../bpf/check/data.ts";
import { TargetKernel } from "../../bpf/check/kernel.ts";
import type { BpfCheck } from "../../bpf/check/records.ts";
import { BpfObject } from "../../bpf/object.ts";
import { Btf } from "../../btf/btf.ts";
import type { BtfValue } from "../../ctype/decode.ts";
import { tableOf } from "../../btf/store.ts";
import { ObjscopeError, tolerate } from "../../bytes/error.ts";
import { filesUnder, isFolder } from "../../host/folder.ts";
import { baseName, directoryName, hostAt } from "../../host/host.ts";
import { openBpf } from "./object.ts";
import { type BtfOptions, openBtf } from "../btf.ts";

export type {
  BpfCheck,
  BpfCheckedRelocation,
  BpfCheckVerdict,
  BpfProblem,
  BpfTargetCheck,
} from "../../bpf/check/records.ts";
export type { CoreOutcome } from "../../bpf/co_re/resolve.ts";

const KERNEL_FILE = /^vmlinux(-|$)|\.btf(\.tar)?(\.(xz|gz|zst))?$/;

/** What to check. */
export interface BpfCheckOptions extends BtfOptions {
  /** Only these programs, which then count even if they are optional. */
  readonly programs?: readonly string[];
  /** The values that the application will give to constants and kconfig externs. They decide `unknown` verdicts. */
  readonly globals?: Readonly<Record<string, BtfValue>>;
}

/**
 * Checks whether a BPF object will load on the target kernels, using only their BTF. A target is a kernel's
 * BTF, a module's BTF (checked together with its kernel's), or a folder like /sys/kernel/btf that holds
 * `vmlinux` and modules. Any other folder stands for all the kernels under it, such as BTFHub's `.btf.tar.xz` files.
 *
 * @example
 * checkBpf("trace.bpf.o", ["/sys/kernel/btf/vmlinux"]).targets[0].problems
 */
export function checkBpf(
  object: BpfObject | string | Uint8Array,
  targets: readonly (Btf | string | Uint8Array)[],
  options: BpfCheckOptions = {},
): BpfCheck {
  if (!Array.isArray(targets) || targets.length === 0) {
    throw new ObjscopeError(
      "usage",
      "Cannot check against that: expected a list of one or more kernels' BTF",
    );
  }
  const opened = object instanceof BpfObject ? object : openBpf(object);
  const chosen = options.programs?.map((name) => opened.program(name));
  const subprogram = chosen?.find((program) => program.isSubprogram);
  if (subprogram) {
    throw new ObjscopeError("usage", `Cannot check ${subprogram.name} alone: it is a subprogram`);
  }
  // With damaged types, its relocations would pass unseen.
  if (opened.elf.section(".BTF")?.size && !opened.btf) {
    throw new ObjscopeError(
      "malformed",
      `Cannot check an object whose BTF is damaged: ${opened.warnings.at(-1)}`,
    );
  }
  const addresses = new DataAddresses(opened, options.globals);
  const checks = targets.flatMap(kernelsOf).map((target) =>
    checkAgainst(opened, openKernel(target, options), addresses, chosen)
  );
  return { path: opened.path, ok: checks.every(({ ok }) => ok), targets: checks };
}

function kernelsOf(target: Btf | string | Uint8Array): (Btf | string | Uint8Array)[] {
  if (typeof target !== "string" || !isFolder(target)) return [target];
  const paths = filesUnder(target, KERNEL_FILE);
  // A folder with a file named vmlinux is one kernel, and its other files are that kernel's modules.
  const folders = paths.filter((path) => baseName(path) === "vmlinux").map(directoryName);
  const kernels = paths.flatMap((path) =>
    baseName(path) === "vmlinux" ? [directoryName(path)] : folders.includes(directoryName(path)) ? [] : [path]
  );
  if (kernels.length > 0) return kernels;
  throw new ObjscopeError("not-found", "has no file named vmlinux, vmlinux-*, *.btf or *.btf.tar.xz", {
    path: target,
  });
}

function openKernel(target: Btf | string | Uint8Array, options: BtfOptions): TargetKernel {
  if (typeof target === "string" && isFolder(target)) {
    return openFolder(target);
  }
  const btf = target instanceof Btf ? target : openBtf(target, options);
  if (!btf.base) return new TargetKernel(btf.path, btf, []);
  if (tableOf(btf.base).place.section === ".BTF.base") {
    throw new ObjscopeError("not-found", "this is a module's BTF: give its kernel's as the base", {
      path: btf.path,
    });
  }
  return new TargetKernel(btf.path, btf.base, [btf]);
}

function openFolder(path: string): TargetKernel {
  const folder = path.replace(/(?<=.)\/+$/, "");
  const base = openBtf(`${folder}/vmlinux`);
  const names = hostAt().list(folder).filter(({ name, isDirectory }) => name !== "vmlinux" && !isDirectory)
    .map(({ name }) => name).sort();
  const skipped: string[] = [];
  const modules = names.flatMap((name) =>
    tolerate(skipped, () => openBtf(`${folder}/${name}`, { base })) ?? []
  );
  const kernel = new TargetKernel(folder, base, modules.filter((module) => module.base === base));
  kernel.notes.push(...skipped);
  return kernel;
}
