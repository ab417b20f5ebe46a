import { checkAgainst } from "../bpf/check/check.ts";
import { TargetKernel } from "../bpf/check/kernel.ts";
import type { BpfCheck } from "../bpf/check/records.ts";
import { BpfObject } from "../bpf/object.ts";
import { Btf } from "../btf/btf.ts";
import { tableOf } from "../btf/store.ts";
import { ObjscopeError, tolerate } from "../bytes/error.ts";
import { onFile } from "../host/file.ts";
import { hostAt } from "../host/host.ts";
import { openBpf } from "./bpf.ts";
import { type BtfOptions, openBtf } from "./btf.ts";

export type {
  BpfCheck,
  BpfCheckedRelocation,
  BpfCheckVerdict,
  BpfProblem,
  BpfTargetCheck,
} from "../bpf/check/records.ts";
export type { CoreOutcome } from "../bpf/co_re/resolve.ts";

/** What to check. */
export interface BpfCheckOptions extends BtfOptions {
  /** Only these programs, which then count even if they are optional. */
  readonly programs?: readonly string[];
}

/**
 * Checks whether a BPF object will load on the target kernels, using only their BTF. A target is a kernel's
 * BTF, a module's BTF (checked together with its kernel's), or a folder like /sys/kernel/btf that holds
 * `vmlinux` and modules.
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
  const checks = targets.map((target) => checkAgainst(opened, openKernel(target, options), chosen));
  return { path: opened.path, ok: checks.every(({ ok }) => ok), targets: checks };
}

function openKernel(target: Btf | string | Uint8Array, options: BtfOptions): TargetKernel {
  if (typeof target === "string" && onFile(target, () => Deno.statSync(target)).isDirectory) {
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
