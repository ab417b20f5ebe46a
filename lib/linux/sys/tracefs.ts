import { cString } from "../../bytes/text.ts";
import { ObjscopeError, unlessUnreachable } from "../../bytes/error.ts";
import { hostAt, textOf } from "../../host/host.ts";
import { checked, Descriptor, ERRNO, syscall } from "./libc.ts";

const MOUNT_POINTS = ["/sys/kernel/tracing", "/sys/kernel/debug/tracing"];
const TRACEFS = cString("tracefs");

function withEvents<T>(read: (directory: string) => T): T {
  return withTracefs("read", (root) => read(`${root}/events`));
}

/**
 * Calls `use` with the path of tracefs, which is mounted privately if need be. The path is valid only during
 * the call.
 */
export function withTracefs<T>(access: "read" | "write", use: (root: string) => T): T {
  const mounted = MOUNT_POINTS.find((path) => unlessUnreachable(() => hostAt().realPath(`${path}/events`)));
  using own = mounted ? undefined : mountPrivately(access);
  return use(mounted ?? `/proc/self/fd/${own!.fd}`);
}

/** The number by which perf_event_open knows a tracepoint, given as `CATEGORY/NAME`. */
export function tracepointId(name: string): bigint {
  if (!/^[\w-]+\/\w+$/.test(name)) {
    throw new ObjscopeError("usage", `"${name}" is no tracepoint's name: expected CATEGORY/NAME`);
  }
  const id = withEvents((directory) => textOf(hostAt(), `${directory}/${name}/id`));
  if (id === undefined) throw new ObjscopeError("not-found", `this kernel has no tracepoint ${name}`);
  return BigInt(id);
}

export interface Tracepoint {
  readonly category: string;
  readonly name: string;
  readonly id: bigint;
  /** The text of its `format` file, which lists its fields. */
  readonly text: string;
}

/** The tracepoints whose category and name match two patterns of letters, digits and `*`. */
export function findTracepoints(categories: string, names: string): Tracepoint[] {
  const matching = (directory: string, pattern: string) =>
    !pattern.includes("*") ? [pattern] : (unlessUnreachable(() => hostAt().list(directory)) ?? [])
      .map(({ name }) => name).filter((name) => name.match(`^${pattern.replace(/\*+/g, ".*")}$`)).sort();
  return withEvents((directory) =>
    matching(directory, categories).flatMap((category) =>
      matching(`${directory}/${category}`, names).flatMap((name) => {
        const text = textOf(hostAt(), `${directory}/${category}/${name}/format`) ?? "";
        const id = /^ID: (\d+)/m.exec(text)?.[1];
        return id ? [{ category, name, id: BigInt(id), text }] : [];
      })
    )
  );
}

/** The texts that describe the kernel's trace buffer. perf wants them in every file that has a tracepoint. */
export function traceHeaders(): { headerPage: string; headerEvent: string } {
  return withEvents((directory) => ({
    headerPage: textOf(hostAt(), `${directory}/header_page`) ?? "",
    headerEvent: textOf(hostAt(), `${directory}/header_event`) ?? "",
  }));
}

/**
 * Containers seldom have tracefs mounted. This mount is attached to no directory, so no other process sees
 * it, and it ends when its descriptor is closed.
 */
function mountPrivately(access: "read" | "write"): Descriptor {
  const [CLOSE_ON_EXEC, CREATE, READ_ONLY] = [1, 6, 1];
  const action = `cannot read ${MOUNT_POINTS[0]}, nor mount tracefs`;
  const opened = syscall("fsopen", TRACEFS, CLOSE_ON_EXEC);
  if (opened === -ERRNO.ENODEV) {
    throw new ObjscopeError("unsupported", "this kernel has no tracepoints (CONFIG_EVENT_TRACING)");
  }
  using context = new Descriptor(checked(opened, action));
  checked(syscall("fsconfig", context.fd, CREATE), action);
  return new Descriptor(
    checked(syscall("fsmount", context.fd, CLOSE_ON_EXEC, access === "read" ? READ_ONLY : 0), action),
  );
}
