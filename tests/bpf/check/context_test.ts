import assert from "node:assert/strict";
import { checkBpf, compileBpf, openBtf, verifyBpf } from "../../../lib/mod.ts";
import { testWith } from "../../support/needs.ts";
import { temporaryDirectory } from "../../support/run.ts";

const RUNNING = "/sys/kernel/btf/vmlinux";
const SECTIONS = {
  __sk_buff: "socket tc cgroup_skb/egress sk_skb lwt_xmit flow_dissector",
  xdp_md: "xdp xdp/devmap",
  bpf_sock: "cgroup/sock_create cgroup/post_bind4 cgroup/post_bind6",
  bpf_sock_addr: "cgroup/connect4 cgroup/bind6 cgroup/sendmsg4 cgroup/sendmsg6 cgroup/recvmsg4",
  bpf_sockopt: "cgroup/getsockopt cgroup/setsockopt",
};

/** A program that reads, and one that writes, each member in each section. A union stands for its pointer. */
function sourceFor(btf) {
  return Object.entries(SECTIONS).flatMap(([struct, sections]) =>
    sections.split(" ").flatMap((section) =>
      btf.type(struct, "struct").members().flatMap((member) => {
        const inner = member.name ? member : member.type.members()[0];
        if (!inner?.name) return [];
        const place =
          `*(volatile typeof(${inner.type.kind === "array" ? "0u" : `context->${inner.name}`}) *)` +
          `&context->${inner.name}`;
        return [["read", `(void)${place}`], ["write", `${place} = 0`]].map(([verb, statement]) =>
          `__attribute__((section("${section}")))
          int ${
            section.replace("/", "_")
          }_${verb}_${inner.name}(struct ${struct} *context) { ${statement}; return 1; }`
        );
      })
    )
  ).join("\n");
}

testWith(
  ["root", RUNNING, "clang-19"],
  "check refuses the members of a context that the verifier does",
  () => {
    using directory = temporaryDirectory();
    const btf = openBtf(RUNNING);
    const path = `${directory.path}/members.c`;
    const prelude = '#define BPF_NO_PRESERVE_ACCESS_INDEX\n#include "vmlinux.h"\n';
    Deno.writeTextFileSync(path, prelude + sourceFor(btf));
    const { object } = compileBpf(path);
    // A kernel may be built without some types of program.
    const verdicts = verifyBpf(object).programs.filter(({ verdict }) => verdict !== "unloadable");
    const failing = new Set(
      checkBpf(object, [btf]).targets[0].programs.filter(({ verdict }) => verdict === "fails").map((
        { name },
      ) => name),
    );
    assert.ok(verdicts.length > 100);
    assert.deepEqual(
      verdicts.filter(({ program, verdict }) => failing.has(program) !== (verdict === "rejected"))
        .map(({ program, verdict }) => `${program} is ${verdict}`),
      [],
    );
  },
);
