import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { hostAt, textOf } from "../../host/host.ts";
import { checked, Descriptor, ERRNO, syscall } from "./libc.ts";
import { cString } from "./bpf_call.ts";

const MOUNT_POINTS = ["/sys/kernel/tracing", "/sys/kernel/debug/tracing"];
const TRACEFS = cString("tracefs");

/** The number by which perf_event_open knows a tracepoint, given as `CATEGORY/NAME`. */
export function tracepointId(name: string): bigint {
  if (!/^[\w-]+\/\w+$/.test(name)) {
    throw new ObjscopeError("usage", `"${name}" is no tracepoint's name: expected CATEGORY/NAME`);
  }
  const mounted = MOUNT_POINTS.find((path) => unlessUnreachable(() => hostAt().realPath(`${path}/events`)));
  using own = mounted ? undefined : mountPrivately();
  const id = textOf(hostAt(), `${mounted ?? `/proc/self/fd/${own!.fd}`}/events/${name}/id`);
  if (id === undefined) throw new ObjscopeError("not-found", `this kernel has no tracepoint ${name}`);
  return BigInt(id);
}

/** Containers seldom have tracefs. This mount is in no directory, and ends with its descriptor. */
function mountPrivately(): Descriptor {
  const [CLOSE_ON_EXEC, CREATE, READ_ONLY] = [1, 6, 1];
  const action = `cannot read ${MOUNT_POINTS[0]}, nor mount tracefs`;
  const opened = syscall("fsopen", TRACEFS, CLOSE_ON_EXEC);
  if (opened === -ERRNO.ENODEV) {
    throw new ObjscopeError("unsupported", "this kernel has no tracepoints (CONFIG_EVENT_TRACING)");
  }
  using context = new Descriptor(checked(opened, action));
  checked(syscall("fsconfig", context.fd, CREATE), action);
  return new Descriptor(checked(syscall("fsmount", context.fd, CLOSE_ON_EXEC, READ_ONLY), action));
}
