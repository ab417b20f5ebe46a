import assert from "node:assert/strict";
import { openElf, verifyBpf } from "../../../lib/mod.ts";
import { KERNEL } from "../../linux/bpf/support.ts";
import { testWith } from "../../support/needs.ts";
import { fixture, output, ROOT, temporaryDirectory } from "../../support/run.ts";

const PACKAGES = [
  "/usr/share/gocode/src/github.com/cilium/ebpf",
  `/usr/lib/${Deno.build.arch}-linux-gnu/bpf`,
];
/** More folders of objects to compare on, with colons between them. */
const MORE = Deno.env.get("OBJSCOPE_BPF_FOLDERS")?.split(":") ?? [];

async function objectsUnder(folders) {
  const paths = await output([
    "find",
    ...folders,
    "-type",
    "f",
    "(",
    "-name",
    "*.o",
    "-o",
    "-name",
    "*.elf",
    ")",
  ]);
  return paths.trim().split("\n").filter((path) => Deno.readFileSync(path)[18] === 247);
}

// Other people's objects are only loaded: never attached, run or pinned.
testWith(
  [...KERNEL, ...PACKAGES, "gcc", "/usr/include/bpf/libbpf.h"],
  "each program that libbpf loads, we load, for the same work by the verifier",
  async () => {
    using directory = temporaryDirectory();
    const oracle = `${directory.path}/libbpf_load`;
    await output(["gcc", `${ROOT}/tests/peers/bpf/libbpf_load.c`, "-lbpf", "-o", oracle]);
    let [objects, compared] = [0, 0];
    for (const path of await objectsUnder([...PACKAGES, fixture("live"), fixture("bpf"), ...MORE])) {
      const theirs = [...(await output([oracle, path])).matchAll(/^(\S+) ok (\d+)$/gm)];
      if (theirs.length === 0) continue;
      const ours = verifyBpf(path, { programs: theirs.map(([, name]) => name) }).programs;
      // libbpf finds this out by making a kprobe, so it is wrong on a kernel without kprobes.
      const takesOtherBranch = openElf(path).symbols().some(({ name }) =>
        name === "LINUX_HAS_SYSCALL_WRAPPER"
      );
      theirs.forEach(([, name, processed], index) => {
        assert.equal(ours[index].reason, null, `${path}: ${name}`);
        if (!takesOtherBranch) {
          assert.equal(ours[index].instructionsProcessed, Number(processed), `${path}: ${name}`);
        }
      });
      objects++;
      compared += theirs.length;
    }
    console.log(`${compared} programs of ${objects} objects`);
    assert.ok(compared >= 30);
  },
);
