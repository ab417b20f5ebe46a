import type { BpfExtern } from "../../../bpf/read/externs.ts";
import type { BpfObject } from "../../../bpf/object.ts";
import type { BtfValue } from "../../../ctype/decode.ts";
import type { BtfType } from "../../../btf/type.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import { encodeText } from "../../../bytes/text.ts";
import { type RunningKernel, versionCode } from "./running_kernel.ts";

export const KCONFIG = ".kconfig";

/** The read-only section that a loader makes of an object's `__kconfig` externs. */
export interface KconfigLayout {
  readonly size: number;
  readonly offsets: ReadonlyMap<string, number>;
}

const ALIGNMENT = 8;
/** enum libbpf_tristate. */
const TRISTATE: Record<string, number> = { n: 0, y: 1, m: 2 };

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
      values.set(name, type.encode(typeof value === "string" ? asDeclared(value, type.resolved) : value));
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

function asDeclared(text: string, type: BtfType): BtfValue {
  if (type.kind === "array") return encodeText(text.replace(/^"(.*)"$/, "$1")).subarray(0, type.length! - 1);
  if (Object.hasOwn(TRISTATE, text)) {
    if (type.name === "char") return text.charCodeAt(0);
    return type.kind === "enum" || (type.name === "_Bool" && text !== "m") ? TRISTATE[text] : text;
  }
  // Kconfig writes addresses and masks in hex, whatever the sign of the variable that takes them.
  const bits = type.size! * 8;
  const isMask = type.isSigned && /^0x[\da-f]+$/i.test(text) && BigInt(text) >> BigInt(bits) === 0n;
  return isMask ? BigInt.asIntN(bits, BigInt(text)) : text;
}
