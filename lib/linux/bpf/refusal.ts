import { ObjscopeError } from "../../bytes/error.ts";
import { hostAt, textOf } from "../../host/host.ts";
import { ERRNO, SystemError } from "../sys/libc.ts";
import { kernelSetting } from "../sys/proc.ts";

const CAP_SYS_ADMIN = 1n << 21n;
/** CAP_BPF, CAP_PERFMON and CAP_NET_ADMIN, which together load every type of program. */
const LOADING_CAPS = 1n << 39n | 1n << 38n | 1n << 12n;

/** Whether this process has the capabilities that loading needs. */
export function isPrivileged(): boolean {
  const [, digits = "0"] = /^CapEff:\s*(\w+)/m.exec(textOf(hostAt(), "/proc/self/status") ?? "") ?? [];
  const held = BigInt(`0x${digits}`);
  return (held & CAP_SYS_ADMIN) !== 0n || (held & LOADING_CAPS) === LOADING_CAPS;
}

/** The error for a failed bpf(2), which says what is missing when that is a privilege or the call itself. */
export function refusal(errno: number, action: string): ObjscopeError {
  if (errno === ERRNO.ENOSYS) {
    return new ObjscopeError("unsupported", `${action}: this kernel or sandbox has no bpf system call`);
  }
  const error = new SystemError(errno, action);
  if (errno !== ERRNO.EPERM || isPrivileged()) return error;
  const setting = `kernel.unprivileged_bpf_disabled is ${
    kernelSetting("unprivileged_bpf_disabled") ?? "unknown"
  }`;
  return new ObjscopeError(
    "denied",
    `${error.message} (${setting}; run as root, or with CAP_BPF, CAP_PERFMON and CAP_NET_ADMIN)`,
  );
}
