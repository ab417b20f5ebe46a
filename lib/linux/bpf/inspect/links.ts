import { ATTACH_TYPES } from "../../../bpf/abi/kernel_names.ts";
import { unlessUnreachable } from "../../../bytes/error.ts";
import { RunningKernel } from "../load/running_kernel.ts";
import { factsOf, findById } from "./objects.ts";

/** A link, which keeps a program attached. */
export interface BpfLinkInfo {
  readonly id: number;
  /** Such as `xdp`, `tracing` or `perf`. */
  readonly type: string;
  /** The id of its program. */
  readonly program: number;
  /** Where it attaches, in the kernel's own words, such as `tp_name` or `ifindex`. These differ by type and release. */
  readonly details: Readonly<Record<string, string>>;
}

const GENERAL = /^(pos|flags|mnt_id|ino|link_type|link_id|prog_tag|prog_id)$/;
/** The kernel's own BTF is the first to be loaded. */
const VMLINUX_BTF_ID = "1";

/** The links with these ids that are still there and, if `program` is given, are that program's. */
export function linksById(ids: Iterable<number>, program?: number): BpfLinkInfo[] {
  using kernel = new RunningKernel();
  return [...ids].flatMap((id) => {
    using descriptor = findById("link", id);
    const facts = descriptor && factsOf(descriptor.fd);
    if (!facts?.prog_id || (program !== undefined && Number(facts.prog_id) !== program)) return [];
    const details = Object.fromEntries(Object.entries(facts).filter(([name]) => !GENERAL.test(name)));
    if (details.attach_type) {
      details.attach_type = ATTACH_TYPES[parseInt(details.attach_type)] ?? details.attach_type;
    }
    const target = details.target_obj_id === VMLINUX_BTF_ID &&
      unlessUnreachable(() => kernel.btf.findType(Number(details.target_btf_id))?.name);
    if (target) details.target = target;
    return [{ id, type: facts.link_type, program: Number(facts.prog_id), details }];
  });
}
