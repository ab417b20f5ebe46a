import { ATTACH_TYPES } from "./kernel_names.ts";

/** What a section's name says of the programs in it. */
export interface SectionMeaning {
  readonly type: string | null;
  readonly attachType: string | null;
  readonly attachKind: string | null;
  readonly attachTarget: string | null;
  readonly flags: number;
}

export const PROGRAM_FLAG = { SLEEPABLE: 1 << 4, XDP_HAS_FRAGS: 1 << 5 } as const;

/** libbpf passes these, but kernels from before they had a name load and attach the program all the same. */
export const IMPLIED_ATTACH_TYPES = ["xdp", "sk_reuseport_select"];

const CGROUP_ADDRESS_HOOKS = ["bind", "connect", "sendmsg", "recvmsg", "getpeername", "getsockname"].flatMap(
  (hook) => {
    const protocol = hook.endsWith("msg") ? "udp" : "inet";
    const families = [`${hook}4=cgroup_${protocol}4_${hook}`, `${hook}6=cgroup_${protocol}6_${hook}`];
    return hook === "bind" ? families : [...families, `${hook}_unix=cgroup_unix_${hook}`];
  },
);

/** libbpf's conventions: for each program type, its section names, with `=ATTACH_TYPE` where there is one. */
const CONVENTIONS: Record<string, string> = {
  socket_filter: "socket",
  kprobe: `kprobe kretprobe uprobe uretprobe ksyscall kretsyscall usdt
    kprobe.multi=trace_kprobe_multi kretprobe.multi=trace_kprobe_multi kprobe.session=trace_kprobe_session
    uprobe.multi=trace_uprobe_multi uretprobe.multi=trace_uprobe_multi uprobe.session=trace_uprobe_session`,
  sched_cls: `tc classifier tc/ingress=tcx_ingress tc/egress=tcx_egress tcx/ingress=tcx_ingress
    tcx/egress=tcx_egress netkit/primary=netkit_primary netkit/peer=netkit_peer`,
  sched_act: "action",
  tracepoint: "tracepoint tp",
  raw_tracepoint: "raw_tracepoint raw_tp",
  raw_tracepoint_writable: "raw_tracepoint.w raw_tp.w",
  tracing: `tp_btf=trace_raw_tp fentry=trace_fentry fexit=trace_fexit fmod_ret=modify_return iter=trace_iter
    fsession=trace_fsession fentry.multi=trace_fentry_multi fexit.multi=trace_fexit_multi
    fsession.multi=trace_fsession_multi`,
  ext: "freplace",
  lsm: "lsm=lsm_mac lsm_cgroup=lsm_cgroup",
  syscall: "syscall",
  xdp: `xdp=xdp xdp/devmap=xdp_devmap xdp/cpumap=xdp_cpumap xdp_devmap=xdp_devmap xdp_cpumap=xdp_cpumap
    xdp.frags=xdp xdp.frags/devmap=xdp_devmap xdp.frags/cpumap=xdp_cpumap`,
  perf_event: "perf_event",
  lwt_in: "lwt_in",
  lwt_out: "lwt_out",
  lwt_xmit: "lwt_xmit",
  lwt_seg6local: "lwt_seg6local",
  sock_ops: "sockops=cgroup_sock_ops",
  sk_skb: `sk_skb sk_skb/stream_parser=sk_skb_stream_parser sk_skb/stream_verdict=sk_skb_stream_verdict
    sk_skb/verdict=sk_skb_verdict`,
  sk_msg: "sk_msg=sk_msg_verdict",
  sk_lookup: "sk_lookup=sk_lookup",
  sk_reuseport: "sk_reuseport=sk_reuseport_select sk_reuseport/migrate=sk_reuseport_select_or_migrate",
  lirc_mode2: "lirc_mode2=lirc_mode2",
  flow_dissector: "flow_dissector=flow_dissector",
  netfilter: "netfilter=netfilter",
  struct_ops: "struct_ops",
  cgroup_skb: "cgroup/skb cgroup_skb/ingress=cgroup_inet_ingress cgroup_skb/egress=cgroup_inet_egress",
  cgroup_sock: `cgroup/sock=cgroup_inet_sock_create cgroup/sock_create=cgroup_inet_sock_create
    cgroup/sock_release=cgroup_inet_sock_release cgroup/post_bind4=cgroup_inet4_post_bind
    cgroup/post_bind6=cgroup_inet6_post_bind`,
  cgroup_sock_addr: CGROUP_ADDRESS_HOOKS.map((hook) => `cgroup/${hook}`).join(" "),
  cgroup_sysctl: "cgroup/sysctl=cgroup_sysctl",
  cgroup_sockopt: "cgroup/getsockopt=cgroup_getsockopt cgroup/setsockopt=cgroup_setsockopt",
  cgroup_device: "cgroup/dev=cgroup_device",
};

/** In these types' names, what follows the slash is where to attach. In the others it is a mere label. */
const TARGETED_TYPES = /^(kprobe|(raw_)?tracepoint.*|tracing|ext|lsm|struct_ops)$/;

const RULES = new Map(
  Object.entries(CONVENTIONS).flatMap(([type, list]) =>
    list.split(/\s+/).map((rule) => {
      const [kind, attachType] = rule.split("=");
      return [kind, { type, attachType: ATTACH_TYPES.find((each) => each === attachType) ?? null }];
    })
  ),
);

export const CONVENTIONAL_SECTIONS: readonly string[] = [...RULES.keys()];

export const NO_MEANING: SectionMeaning = {
  type: null,
  attachType: null,
  attachKind: null,
  attachTarget: null,
  flags: 0,
};

export function sectionMeaning(section: string): SectionMeaning {
  // A leading question mark tells libbpf not to load the program unless asked to.
  const name = section.startsWith("?") ? section.slice(1) : section;
  return byLibbpf(name) ?? byPerf(name) ?? byPrefix(name) ?? NO_MEANING;
}

/** Whether libbpf 1.0 and later give a type to the programs of a section. */
export function isLibbpfSection(section: string): boolean {
  const name = section.replace(/^\?/, "");
  const { type, attachKind } = byLibbpf(name) ?? NO_MEANING;
  return type !== null && (TARGETED_TYPES.test(type) || (name === attachKind && !name.startsWith("xdp_")));
}

function byLibbpf(name: string): SectionMeaning | undefined {
  const parts = name.split("/", 2);
  for (; parts.length > 0; parts.pop()) {
    const prefix = parts.join("/");
    const kind = prefix.endsWith(".s") ? prefix.slice(0, -2) : prefix;
    const rule = RULES.get(kind);
    if (!rule) continue;
    const isSleepable = kind !== prefix || kind === "syscall";
    return {
      type: rule.type,
      attachType: rule.attachType,
      attachKind: kind,
      attachTarget: (TARGETED_TYPES.test(rule.type) && name.slice(prefix.length + 1)) || null,
      flags: isSleepable
        ? PROGRAM_FLAG.SLEEPABLE
        : kind.startsWith("xdp.frags")
        ? PROGRAM_FLAG.XDP_HAS_FRAGS
        : 0,
    };
  }
}

/** perf named a section after its event: `CATEGORY:NAME` for a tracepoint, `[TERM;...]EVENT=PROBE` for a probe. */
function byPerf(name: string): SectionMeaning | undefined {
  if (/^[\w-]+:[\w*]+$/.test(name)) {
    return {
      ...NO_MEANING,
      type: "tracepoint",
      attachKind: "tracepoint",
      attachTarget: name.replace(":", "/"),
    };
  }
  const terms = name.split(";").map((term) => term.trim());
  const probe = /^\w+=([\w.]+)(%return)?/.exec(terms.at(-1)!);
  if (!probe) return undefined;
  const binary = terms.slice(0, -1).find((term) => term.startsWith("exec="))?.slice("exec=".length);
  const attachKind = `${binary ? "u" : "k"}${probe[2] ? "ret" : ""}probe`;
  return {
    ...NO_MEANING,
    type: "kprobe",
    attachKind,
    attachTarget: binary ? `${binary}:${probe[1]}` : probe[1],
  };
}

/** Before 1.0, libbpf took any name that began with a known one, such as `xdp_pass` or `socket1`. */
function byPrefix(name: string): SectionMeaning | undefined {
  const kind =
    /^(socket|cgroup\/sock(?=\d)|classifier|action|xdp|perf_event|sockops|sk_skb|sk_msg|lwt_(?:in|out|xmit))/
      .exec(
        name,
      )?.[1];
  return kind ? byLibbpf(kind) : undefined;
}
