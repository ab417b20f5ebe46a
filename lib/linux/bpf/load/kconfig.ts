import { encodeKconfig } from "../../../bpf/abi/kconfig_values.ts";
import type { BpfExtern } from "../../../bpf/read/externs.ts";
import type { BpfObject } from "../../../bpf/object.ts";
import type { BtfValue } from "../../../ctype/decode.ts";
import type { BtfType } from "../../../btf/type.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { type RunningKernel, versionCode } from "./running_kernel.ts";

export const KCONFIG = ".kconfig";

/** The read-only section that a loader makes of an object's `__kconfig` externs. */
export interface KconfigLayout {
  readonly size: number;
  readonly offsets: ReadonlyMap<string, number>;
}

const ALIGNMENT = 8;

function kconfigExterns(object: BpfObject): (BpfExtern & { type: BtfType })[] {
  return object.externs().flatMap(({ type, ...rest }) =>
    rest.kind === "kconfig" && type?.size ? [{ ...rest, type }] : []
  );
}

export function kconfigLayout(object: BpfObject): KconfigLayout {
  const offsets = new Map<string, number>();
  let size = 0;
  for (const { name, type } of kconfigExterns(object)) {
    offsets.set(name, size);
    size += Math.ceil(type.size! / ALIGNMENT) * ALIGNMENT;
  }
  return { size, offsets };
}

/** The bytes of each extern that has a value. `given` goes before what the kernel says. */
export function kconfigValues(
  object: BpfObject,
  kernel: RunningKernel,
  given: ReadonlyMap<string, BtfValue>,
): Map<string, Uint8Array> {
  const values = new Map<string, Uint8Array>();
  for (const { name, type, isWeak } of kconfigExterns(object)) {
    const fail = (cause: string) =>
      new ObjscopeError("unsupported", `kconfig extern ${name}: ${cause}`, { path: object.path });
    const value = given.get(name) ?? kernelValue(name, kernel);
    if (value === undefined && isWeak) continue;
    if (value === undefined) throw fail("this kernel does not set it, and it is not declared __weak");
    try {
      values.set(name, encodeKconfig(value, type));
    } catch (error) {
      if (given.has(name) || !(error instanceof ObjscopeError)) throw error;
      throw fail(`its value, ${value}, does not fit its type, ${type}`);
    }
  }
  return values;
}

function kernelValue(name: string, kernel: RunningKernel): string | undefined {
  const flag = (isSet: boolean) => isSet ? "1" : "0";
  switch (name) {
    case "LINUX_KERNEL_VERSION":
      return String(versionCode());
    case "LINUX_HAS_BPF_COOKIE":
      return flag(kernel.addressesOf("bpf_get_attach_cookie_trace").length > 0);
    case "LINUX_HAS_SYSCALL_WRAPPER":
      return flag(kernel.syscallPrefix !== "__se_sys_");
    default:
      return name.startsWith("CONFIG_") ? kernel.config.get(name) : undefined;
  }
}
