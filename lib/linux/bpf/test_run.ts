import type { BtfValue } from "../../ctype/decode.ts";
import type { BtfType } from "../../btf/type.ts";
import { ObjscopeError } from "../../bytes/error.ts";
import { concatBytes } from "../../bytes/source.ts";
import { ETHER_TYPE, ETHERNET_HEADER_BYTES, isBareIp } from "../../bpf/packets/packet.ts";
import { ERRNO } from "../sys/libc.ts";
import { bpf } from "../sys/bpf_call.ts";
import { codecOf } from "./maps/codec.ts";
import { ENOTSUPP } from "./maps/loaded_map.ts";
import { refusal } from "./refusal.ts";

/** The input of a test run. */
export interface BpfRunOptions {
  /** A packet, from its Ethernet header on. */
  readonly data?: Uint8Array;
  /** What the program's parameter points to: bytes, or a value of that type. */
  readonly context?: BtfValue;
  /** How many times to run it, for a better measure of its time. */
  readonly repeat?: number;
}

/** The result of a test run. */
export interface BpfRun {
  readonly program: string;
  /** The low 32 bits of r0, signed. */
  readonly returnValue: number;
  /** The name of the return value for this type of program, such as `XDP_DROP`, or null. */
  readonly action: string | null;
  /** The packet as the program left it. Null for a program that takes none. */
  readonly data: Uint8Array | null;
  /** Whether `data` differs from the packet that went in. Null if no packet comes out. */
  readonly isChanged: boolean | null;
  /** The context as the program left it, in the form in which it was given. Null if none was. */
  readonly context: BtfValue | null;
  /** The mean of the runs. For a program that takes no packet, the system call's own time is included. */
  readonly nanoseconds: number;
  readonly repeat: number;
}

export interface Runnable {
  readonly name: string;
  readonly type: string;
  readonly attachType: string | null;
  readonly fd: number;
  readonly contextType: BtfType | null;
}

const TC_ACTIONS = "OK RECLASSIFY SHOT PIPE STOLEN QUEUED REPEAT REDIRECT TRAP".split(" ").map((name) =>
  `TC_ACT_${name}`
);
const ACTIONS: Record<string, Readonly<Record<number, string>>> = {
  xdp: ["XDP_ABORTED", "XDP_DROP", "XDP_PASS", "XDP_TX", "XDP_REDIRECT"],
  sched_cls: { [-1]: "TC_ACT_UNSPEC", ...TC_ACTIONS },
  sched_act: { [-1]: "TC_ACT_UNSPEC", ...TC_ACTIONS },
  sk_lookup: ["SK_DROP", "SK_PASS"],
  netfilter: ["NF_DROP", "NF_ACCEPT"],
  tcx: { [-1]: "TCX_NEXT", 0: "TCX_PASS", 2: "TCX_DROP", 7: "TCX_REDIRECT" },
  netkit: { [-1]: "NETKIT_NEXT", 0: "NETKIT_PASS", 2: "NETKIT_DROP", 7: "NETKIT_REDIRECT" },
  lwt: { 0: "BPF_OK", 2: "BPF_DROP", 7: "BPF_REDIRECT", 128: "BPF_LWT_REROUTE" },
  flow_dissector: { 0: "BPF_OK", 2: "BPF_DROP", 129: "BPF_FLOW_DISSECTOR_CONTINUE" },
};
/**
 * The kernel neither repeats nor times a run of these program types, and returns no separate output context.
 */
const RUN_ONCE = ["syscall", "raw_tracepoint"];
const TAKES_PACKET = /^(socket_filter|sched_|xdp|cgroup_skb|lwt_|flow_dissector|netfilter)/;
/** These see a packet from its IP header on, and the kernel gives it back with zeros for an Ethernet header. */
const STARTS_AT_IP = /^(socket_filter|cgroup_skb|lwt_)/;
/** The members of a context that the kernel's test run takes. */
const SETTABLE = {
  xdp: "; it may set data, data_end, and ingress_ifindex with an rx_queue_index that the device has",
  skb:
    "; it may set mark, priority, ifindex, ingress_ifindex, cb, tstamp, hwtstamp, wire_len, gso_segs and gso_size",
} as const;
const NETFILTER = { LOCAL_OUT: 3, IPV4: 2, IPV6: 10 } as const;
/** A program may add to a packet at both ends. */
const GROWTH_BYTES = 1 << 16;
/** More than any context has: the kernel writes back all of it. */
const CONTEXT_BYTES = 1024;

export function testRun(program: Runnable, { data: packet, context, repeat = 1 }: BpfRunOptions): BpfRun {
  const { name, type, fd, contextType } = program;
  checkInput(program, packet, repeat);
  const [data, input] = type === "netfilter"
    ? netfilterInput(packet!, context)
    : [packet, context === undefined ? undefined : contextBytes(program, context, packet)];
  const isRunOnce = RUN_ONCE.includes(type);
  const output = data && type !== "netfilter" ? new Uint8Array(data.length + GROWTH_BYTES) : undefined;
  const contextOutput = input && !isRunOnce && type !== "netfilter"
    ? new Uint8Array(CONTEXT_BYTES)
    : undefined;
  const call = () => {
    const reply = bpf("testRun", {
      ...{ program: fd, repeat: isRunOnce ? 0 : repeat },
      ...{ data, dataSize: data?.length, output, outputSize: output?.length },
      ...{
        context: input,
        contextSize: input?.length,
        contextOutput,
        contextOutputSize: contextOutput?.length,
      },
    });
    if (reply.result < 0) throw runFailure(-reply.result, program);
    return reply;
  };
  const start = performance.now();
  let reply = call();
  for (let count = 1; isRunOnce && count < repeat; count++) reply = call();
  const elapsed = Math.round((performance.now() - start) * 1e6 / repeat);
  const returnValue = reply.output("returnValue") | 0;
  const after = contextOutput?.slice(0, Math.max(input!.length, reply.output("contextOutputSize"))) ?? input;
  const result = output?.slice(0, reply.output("outputSize")) ?? null;
  if (result && STARTS_AT_IP.test(type)) {
    result.set(data!.subarray(0, Math.min(result.length, ETHERNET_HEADER_BYTES)));
  }
  const family = /^(tcx|netkit)/.exec(program.attachType ?? "")?.[0] ?? type.replace(/^lwt_.*/, "lwt");
  return {
    program: name,
    returnValue,
    action: ACTIONS[family]?.[returnValue] ?? null,
    data: result,
    // A flow dissector's output is the keys that it found.
    isChanged: !result || type === "flow_dissector"
      ? null
      : result.length !== data!.length || result.some((byte, index) => byte !== data![index]),
    context: type === "netfilter" || !after
      ? context ?? null
      : context instanceof Uint8Array
      ? after
      : contextType?.size
      ? contextType.decode(after)
      : context!,
    nanoseconds: isRunOnce ? elapsed : reply.output("duration"),
    repeat,
  };
}

function checkInput({ name, type }: Runnable, data: Uint8Array | undefined, repeat: number): void {
  const refuse = (cause: string) => new ObjscopeError("usage", `Cannot run ${name}: ${cause}`);
  if (!Number.isInteger(repeat) || repeat < 1 || repeat >= 2 ** 32) {
    throw refuse("repeat must be a positive integer");
  }
  // The kernel's test run of these calls functions of its own, not the program.
  if (type === "tracing") throw cannotTest(name, type);
  if (data !== undefined && !(data instanceof Uint8Array)) throw refuse("the data must be a Uint8Array");
  if (data && (RUN_ONCE.includes(type) || type === "sk_lookup")) {
    throw refuse(`${type} programs take a context, not data`);
  }
  if (TAKES_PACKET.test(type) && (data?.length ?? 0) < ETHERNET_HEADER_BYTES) {
    throw refuse(`${type} programs need a packet as data, with at least its 14-byte Ethernet header`);
  }
}

/**
 * The context of a netfilter test is the start of a struct nf_hook_state. At the default hook, LOCAL_OUT, the
 * kernel takes the packet from its IP header on, and at the others from its Ethernet header on.
 */
function netfilterInput(packet: Uint8Array, context: BtfValue = {}): [data: Uint8Array, state: Uint8Array] {
  const etherType = packet[12] << 8 | packet[13];
  const isFrame = etherType === ETHER_TYPE.IPV4 || etherType === ETHER_TYPE.IPV6;
  const ip = isBareIp(packet) || !isFrame ? packet : packet.subarray(ETHERNET_HEADER_BYTES);
  const version = ip[0] >> 4;
  if (version !== 4 && version !== 6) {
    throw new ObjscopeError(
      "malformed",
      "a netfilter program sees only IP packets, and this one has no IP header",
    );
  }
  let state = context;
  if (!(state instanceof Uint8Array)) {
    const { hook = NETFILTER.LOCAL_OUT, pf = version === 6 ? NETFILTER.IPV6 : NETFILTER.IPV4, ...others } =
      Object(state);
    if (Object.keys(others).length > 0 || !Number.isInteger(hook) || !Number.isInteger(pf)) {
      throw new ObjscopeError(
        "usage",
        'Cannot use that as a netfilter context: expected the numbers "hook" and "pf"',
      );
    }
    state = Uint8Array.of(hook, pf);
  }
  return [state[0] === NETFILTER.LOCAL_OUT ? ip : packet, state];
}

function contextBytes({ name, type, contextType }: Runnable, context: BtfValue, packet?: Uint8Array) {
  if (context instanceof Uint8Array) return context.slice();
  if (type === "raw_tracepoint" && Array.isArray(context) && !contextType?.size) {
    return concatBytes(context.map(codecOf(null, 8, `an argument of ${name}`).encode));
  }
  if (!contextType?.size) {
    throw new ObjscopeError(
      "usage",
      `Cannot encode the context of ${name}, which has no BTF type: give bytes`,
    );
  }
  // With a data_end of 0, older kernels refuse the run, and newer ones show the program an empty packet.
  const needsEnd = type === "xdp" && typeof context === "object" && contextType.findMember("data_end");
  return contextType.encode(needsEnd ? { data_end: packet!.length, ...context } : context);
}

function cannotTest(name: string, type: string): ObjscopeError {
  return new ObjscopeError(
    "unsupported",
    `cannot run ${name}: the kernel has no test run for ${type} programs`,
  );
}

function runFailure(errno: number, { name, type }: Runnable): ObjscopeError {
  if (errno === ENOTSUPP) return cannotTest(name, type);
  if (errno !== ERRNO.EINVAL) return refusal(errno, `cannot run ${name}`);
  const cause = TAKES_PACKET.test(type)
    ? "the packet is too long or is cut within its IP header, or the context sets a field that a test may not" +
      (type === "xdp" ? SETTABLE.xdp : /^(flow_dissector|netfilter)/.test(type) ? "" : SETTABLE.skb)
    : "the context is shorter than what the program reads, or does not suit it";
  return new ObjscopeError("malformed", `cannot run ${name}: the kernel refuses its input (${cause})`);
}
