import { ObjscopeError } from "../../bytes/error.ts";
import { encodeText } from "../../bytes/text.ts";
import { isRoot } from "../../host/local_system.ts";
import { encodeAttribute, type PerfAttribute } from "../../recording/perf/write/attributes.ts";
import { checked, Descriptor, ERRNO, syscall, SystemError } from "./libc.ts";
import { kernelSetting } from "./proc.ts";

const PERF_FLAG_FD_CLOEXEC = 8;
const REQUESTS = { enable: 0x2400, disable: 0x2401, "set-output": 0x2405, "set-bpf": 0x40042408 } as const;
const FILTER_REQUEST = 0x40082406;
const ID_REQUEST = 0x80082407;

/** An open perf event. Disposing of it detaches whatever it carries. */
export class PerfEvent extends Descriptor {
  /** `tid` is one thread, or -1 for all; `cpu` is one CPU, or -1 for all. Throws a `SystemError`. */
  constructor(attribute: PerfAttribute, tid: number, cpu: number, what = "a perf event") {
    const result = syscall("perf_event_open", encodeAttribute(attribute), tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    super(checked(result, `cannot open ${what}`));
  }

  /** `set-output` and `set-bpf` take a file descriptor. */
  control(request: keyof typeof REQUESTS, argument = 0): void {
    checked(syscall("ioctl", this.fd, REQUESTS[request], argument), `cannot ${request} on a perf event`);
  }

  /** Makes a tracepoint sample only the records that match an expression of tracefs's filter language. */
  setFilter(expression: string): void {
    checked(
      syscall("ioctl", this.fd, FILTER_REQUEST, encodeText(`${expression}\0`)),
      "cannot filter a tracepoint",
    );
  }

  /** The number by which its records, and those of the events inherited from it, are known. */
  get id(): bigint {
    const id = new BigUint64Array(1);
    checked(syscall("ioctl", this.fd, ID_REQUEST, new Uint8Array(id.buffer)), "cannot identify a perf event");
    return id[0];
  }

  /** The count, then the words that the attribute's `readFormat` asks for. */
  read(words: number): BigUint64Array {
    const values = new BigUint64Array(words);
    checked(syscall("read", this.fd, new Uint8Array(values.buffer), words * 8), "cannot read a perf event");
    return values;
  }
}

export function isRefusal(error: unknown): error is SystemError {
  return error instanceof SystemError && error.code === "denied";
}

/**
 * Rewords a refusal of perf_event_open to name the setting behind it. `highestLevel` is the highest
 * kernel.perf_event_paranoid that allows the event.
 */
export function explainRefusal(error: unknown, highestLevel: number): unknown {
  if (error instanceof SystemError && error.errno === ERRNO.ENOSYS) {
    return new ObjscopeError("unsupported", "this kernel or sandbox has no perf_event_open");
  }
  if (!isRefusal(error)) return error;
  const level = kernelSetting("perf_event_paranoid");
  const advice = isRoot()
    ? `root too needs CAP_PERFMON, which a container may lack, or sysctl kernel.perf_event_paranoid=${highestLevel}`
    : level !== undefined && level > highestLevel
    ? `run as root or with CAP_PERFMON, or lower it: sysctl kernel.perf_event_paranoid=${highestLevel}`
    : "another user's process needs root, and a container may need CAP_PERFMON";
  return new ObjscopeError(
    "denied",
    `${error.message} (kernel.perf_event_paranoid is ${level ?? "unknown"}; ${advice})`,
  );
}
