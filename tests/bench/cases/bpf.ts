import assert from "node:assert/strict";
import { openBpf } from "../../../lib/open/bpf/object.ts";
import { output } from "../../support/run.ts";

export const needs = ["clang-19", "llvm-objdump-19", "/usr/include/bpf/bpf_helpers.h"];

/** Programs as compilers really make them, with maps, globals, calls, branches and BTF. */
function source(programs, steps, sectionOf) {
  const step = (n) =>
    `key = skb->len + ${n}; value = bpf_map_lookup_elem(&counts, &key);
    if (value && *value > ${n}) *value += mix(skb->mark ^ total); else total += bpf_ktime_get_ns() >> ${
      n % 31
    };`;
  const program = (n) =>
    `SEC("${sectionOf(n)}") int program${n}(struct __sk_buff *skb) { __u32 key; __u64 *value;
    ${Array.from({ length: steps }, (_, each) => step(n + each + 1)).join("\n")} return 0; }`;
  return `#include <linux/bpf.h>\n#include <bpf/bpf_helpers.h>
    struct { __uint(type, BPF_MAP_TYPE_HASH); __uint(max_entries, 9); __type(key, __u32); __type(value, __u64); } counts SEC(".maps");
    __u64 total;
    static __noinline __u64 mix(__u64 n) { return n * 31 + (n >> 7); }
    ${Array.from({ length: programs }, (_, n) => program(n)).join("\n")}`;
}

export default async function ({ compare, objscope, scratch }) {
  async function compile(name, text) {
    Deno.writeTextFileSync(`${scratch}/${name}.bpf.c`, text);
    await output([...objscope, "bpf", "compile", "--clang", "clang-19", `${scratch}/${name}.bpf.c`]);
    const path = `${scratch}/${name}.bpf.o`;
    const count = openBpf(path).programs().reduce((sum, program) => sum + program.instructionCount, 0);
    assert(count >= 50_000 && count < 55_000, `${count} instructions`);
    return { path, size: `${count.toLocaleString("en")} instructions` };
  }

  const large = await compile("large", source(39, 45, () => "tc"));
  const spread = await compile("spread", source(1700, 1, (n) => `kprobe/function${n}`));
  for (
    const [command, { path, size }, shape] of [["disasm", large, ""], ["-d", large, ""], [
      "disasm",
      spread,
      " in 1,700 sections",
    ]]
  ) {
    await compare({
      name: `bpf ${command}, ${size}${shape}`,
      ours: ["bpf", command, path],
      peer: ["llvm-objdump-19", "-d", path],
      targets: { cpu: 1.0 },
      runs: 9,
    });
  }
}
