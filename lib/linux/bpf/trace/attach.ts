import { cString } from "../../../bytes/text.ts";
import { ATTACH_TYPES } from "../../../bpf/abi/kernel_names.ts";
import type { SectionMeaning } from "../../../bpf/abi/section_names.ts";
import { ObjscopeError } from "../../../bytes/error.ts";
import type { SearchOptions } from "../../../dso/search/request.ts";
import { hostAt, textOf } from "../../../host/host.ts";
import type { PerfAttribute } from "../../../recording/perf/write/attributes.ts";
import { addressOf, checked, Descriptor, ERRNO, SystemError } from "../../sys/libc.ts";
import { explainRefusal, isRefusal, PerfEvent } from "../../sys/perf_event.ts";
import { EVENT_TYPE, parseEventName } from "../../sys/perf_event_names.ts";
import { kernelSetting } from "../../sys/proc.ts";
import { bpf } from "../../sys/bpf_call.ts";
import type { RunningKernel } from "../load/running_kernel.ts";
import type { TracedProcess } from "./traced_process.ts";
import { tracepointId } from "../../sys/tracefs.ts";
import type { LoadedBpfMap } from "../maps/loaded_map.ts";
import { defineUprobes, INHERITED } from "./named_uprobes.ts";
import { findUprobePlaces, type UprobePlaces } from "./uprobe_places.ts";
import { findUsdtPlaces, SPECS_MAP } from "./usdt.ts";

/** What an attachment is made with. */
export interface AttachContext {
  readonly kind: string;
  readonly target: string;
  readonly process: TracedProcess;
  readonly kernel: RunningKernel;
  readonly frequency: number;
  readonly search: SearchOptions;
  readonly followsChildren: boolean;
  readonly maps: ReadonlyMap<string, LoadedBpfMap>;
  /** Gets a message for each probe that cannot follow children, to be shown if there turn out to be any. */
  readonly childWarnings: string[];
  /** Gets each descriptor that keeps the program attached. */
  readonly owner: DisposableStack;
}

/** One way of attaching programs. */
export interface Hook {
  /** What the target looks like, for the message when there is none. */
  readonly target: string;
  /** What the program returns for other processes. 0 would hide the event from whoever else records it. */
  readonly forOthers: 0 | 1;
  /** Returns the places that the program now runs at. */
  attach(program: number, context: AttachContext): string[];
}

const FUNCTION_IN_BINARY = "[BINARY:]FUNCTION";
const BY_BTF: Hook = { target: "NAME", forOthers: 0, attach: attachRaw };

const HOOKS: readonly (readonly [RegExp, Hook])[] = [
  [/^(tracepoint|tp)$/, { target: "CATEGORY/NAME", forOthers: 1, attach: attachTracepoint }],
  [/^(raw_tracepoint|raw_tp|tp_btf|fentry|fexit)$/, BY_BTF],
  [/^k(ret)?(probe|syscall)$/, { target: "FUNCTION", forOthers: 1, attach: attachKprobe }],
  [/^u(ret)?probe$/, { target: FUNCTION_IN_BINARY, forOthers: 1, attach: attachUprobes }],
  [/^u(ret)?probe\.multi$/, { target: FUNCTION_IN_BINARY, forOthers: 0, attach: linkUprobes }],
  [/^usdt$/, { target: "[BINARY:]PROVIDER:NAME", forOthers: 1, attach: attachUsdt }],
  [/^perf_event$/, { target: "EVENT", forOthers: 0, attach: attachSampling }],
];

export function hookFor({ attachKind }: SectionMeaning): Hook | undefined {
  return HOOKS.find(([pattern]) => pattern.test(attachKind ?? ""))?.[1];
}

function attachToEvent(
  program: number,
  attribute: PerfAttribute,
  thread: number,
  what: string,
  owner: DisposableStack,
  cookie?: number,
): void {
  let event: PerfEvent | undefined;
  try {
    event = owner.use(
      new PerfEvent({ ...attribute, flags: { ...attribute.flags, disabled: true } }, thread, -1, what),
    );
    if (cookie === undefined) event.control("set-bpf", program);
    else {
      const attachType = ATTACH_TYPES.indexOf("perf_event");
      const { result } = bpf("linkPerfEvent", {
        program,
        event: event.fd,
        attachType,
        cookie: BigInt(cookie),
      });
      owner.use(
        new Descriptor(
          checked(result, "the kernel refuses a link with a cookie, which came with Linux 5.15"),
        ),
      );
    }
    event.control("enable");
  } catch (error) {
    // A tracepoint that is open refuses a program only for this.
    if (event && attribute.type === EVENT_TYPE.tracepoint && isRefusal(error)) {
      throw new ObjscopeError("unsupported", `it reads past the end of the fields of ${what}`);
    }
    if (isRefusal(error) && attribute.config1) {
      throw new ObjscopeError("denied", `${error.message} (probes need root, or CAP_SYS_ADMIN)`);
    }
    throw explainRefusal(error, 1);
  }
}

function attachTracepoint(program: number, { target, process, owner }: AttachContext): string[] {
  const name = target.replace(":", "/");
  const attribute = { type: EVENT_TYPE.tracepoint, config: tracepointId(name) };
  attachToEvent(program, attribute, process.pid, `tracepoint ${name}`, owner);
  return [name];
}

/** The other kinds were given their target when they were loaded. */
function attachRaw(program: number, { kind, target, owner }: AttachContext): string[] {
  const { result } = bpf("openRawTracepoint", {
    program,
    name: kind.startsWith("raw_") ? cString(target) : undefined,
  });
  if (result === -ERRNO.ENOENT) {
    throw new ObjscopeError("not-found", `this kernel has no tracepoint ${target}`);
  }
  owner.use(new Descriptor(checked(result, `the kernel refuses it on ${target}`)));
  return [target];
}

/** The attribute for the kprobe or uprobe PMU, whose probes end with their descriptors. `name` must outlive the call. */
function probeAttribute(
  pmu: "kprobe" | "uprobe",
  kind: string,
  name: Uint8Array,
  offset: bigint,
): PerfAttribute {
  const directory = `/sys/bus/event_source/devices/${pmu}`;
  const type = textOf(hostAt(), `${directory}/type`);
  if (!type) {
    throw new ObjscopeError("unsupported", `this kernel has no ${pmu}s (CONFIG_${pmu.toUpperCase()}_EVENTS)`);
  }
  const returnBit = BigInt(textOf(hostAt(), `${directory}/format/retprobe`)?.split(":")[1] ?? 0);
  return {
    type: Number(type),
    config: kind.includes("ret") ? 1n << returnBit : 0n,
    config1: addressOf(name),
    config2: offset,
  };
}

function attachKprobe(program: number, { kind, target, process, kernel, owner }: AttachContext): string[] {
  const [, given, offset = "0"] = /^(.*?)(?:\+(0x[\da-f]+|\d+))?$/is.exec(target)!;
  const symbol = kind.endsWith("syscall") ? kernel.syscallPrefix + given : given;
  const name = owner.adopt(cString(symbol), () => {});
  const attribute = probeAttribute("kprobe", kind, name, BigInt(offset));
  if (kernel.addressesOf(symbol.split(":").at(-1)!).length === 0) {
    throw new ObjscopeError("not-found", `this kernel has no function ${symbol}: it may have been inlined`);
  }
  attachToEvent(program, attribute, process.pid, `a kprobe on ${symbol}`, owner);
  return [symbol + target.slice(given.length)];
}

function attachUprobes(program: number, context: AttachContext): string[] {
  const { kind, target, process, search } = context;
  return attachAtPlaces(program, findUprobePlaces(target, process, search, kind.includes("ret")), context);
}

function attachUsdt(program: number, context: AttachContext): string[] {
  const { target, process, search, maps } = context;
  return attachAtPlaces(program, findUsdtPlaces(target, process, search, maps.get(SPECS_MAP)), context);
}

function attachAtPlaces(program: number, { path, places }: UprobePlaces, context: AttachContext): string[] {
  const { kind, target, process, followsChildren, childWarnings, owner } = context;
  const file = owner.adopt(cString(path), () => {});
  const ids = followsChildren ? defineUprobes(path, places, kind.includes("ret"), owner) : undefined;
  if (!ids) {
    childWarnings.push(
      `the probes on ${target} missed child processes: following them takes Linux 6.12, and write access to tracefs`,
    );
  }
  places.forEach(({ name, fileOffset, semaphoreOffset = 0n, cookie }, index) => {
    const what = `a uprobe on ${name}`;
    if (!ids) {
      const attribute = probeAttribute("uprobe", kind, file, fileOffset);
      const config = attribute.config | semaphoreOffset << 32n;
      return attachToEvent(program, { ...attribute, config }, process.pid, what, owner, cookie);
    }
    const attribute = { type: EVENT_TYPE.tracepoint, config: ids[index] };
    attachToEvent(program, attribute, process.pid, what, owner, cookie);
    // The program belongs to the probe, and these events only put the probe into each child. The event that holds
    // the program is not inherited, since the end of a child's copy would detach the program.
    process.forEachThread((thread) =>
      owner.use(new PerfEvent({ ...attribute, ...INHERITED }, thread, -1, what))
    );
  });
  return places.map(({ name }) => name);
}

function linkUprobes(
  program: number,
  { kind, target, process, search, childWarnings, owner }: AttachContext,
): string[] {
  const { path, places } = findUprobePlaces(target, process, search, kind.includes("ret"));
  childWarnings.push(`the probes on ${target} missed child processes, which ${kind} links cannot follow`);
  const { result } = bpf("linkUprobes", {
    ...{
      program,
      attachType: ATTACH_TYPES.indexOf("trace_uprobe_multi"),
      path: cString(path),
      pid: process.pid,
    },
    offsets: new Uint8Array(BigUint64Array.from(places, ({ fileOffset }) => fileOffset).buffer),
    count: places.length,
    flags: kind.includes("ret") ? 1 : 0,
  });
  owner.use(new Descriptor(checked(result, `the kernel refuses a ${kind} link, which came with Linux 6.6`)));
  return places.map(({ name }) => name);
}

function attachSampling(program: number, { target, process, frequency, owner }: AttachContext): string[] {
  const { name, type, config, only } = parseEventName(target);
  const most = kernelSetting("perf_event_max_sample_rate") ?? Infinity;
  if (frequency > most) {
    throw new ObjscopeError(
      "limit",
      `${frequency} Hz is more than kernel.perf_event_max_sample_rate, which is ${most}`,
    );
  }
  const flags = { frequency: true, inherit: true, excludeUser: only === "k", excludeKernel: only === "u" };
  try {
    process.forEachThread((thread) =>
      attachToEvent(
        program,
        { type, config, period: frequency, flags },
        thread,
        `${name} at ${frequency} Hz`,
        owner,
      )
    );
  } catch (error) {
    if (!(error instanceof SystemError && error.errno === ERRNO.ENOENT)) throw error;
    throw new ObjscopeError(
      "unsupported",
      `this machine has no counter that can sample ${name}: try cpu-clock`,
    );
  }
  return [`${target} at ${frequency} Hz`];
}
