import assert from "node:assert/strict";
import { setting, testWith } from "../support/needs.ts";
import { OBJSCOPE, ROOT, run, temporaryDirectory } from "../support/run.ts";

const textOf = (path) => Deno.readTextFileSync(path);
const writesCores = setting(
  "cores written to the working folder",
  Deno.build.os === "linux" && textOf("/proc/sys/kernel/core_pattern") === "core\n" &&
    textOf("/proc/sys/kernel/core_uses_pid") === "0\n",
);

testWith(
  ["root", "cc", "clang-19", writesCores],
  "the tutorial's commands lead to the four causes",
  async () => {
    using folder = temporaryDirectory();
    Deno.symlinkSync(`${ROOT}/examples`, `${folder.path}/examples`);
    const commands = [...textOf(`${ROOT}/docs/tutorial.md`).matchAll(/^\$ (.*)/gm)].map(([, command]) =>
      command
    );
    // A reader waits two seconds for the deadlock. A test waits until both threads are in the kernel's futex code.
    const script = [
      `objscope() { ${OBJSCOPE.map((word) => `'${word}'`).join(" ")} "$@"; }`,
      'sleep() { for _ in {1..1800}; do [ "$(grep -l futex /proc/$!/task/*/wchan | wc -l)" = 2 ] && break; command sleep 0.1; done; }',
      ...commands,
    ].join("\n");
    const { stdout, stderr } = await run(["bash", "-c", script], {
      cwd: folder.path,
      env: { HOME: folder.path },
    });
    // By shop.c and drop.bpf.c.
    const causes = [
      /% +\d+ +shop +revenue\n/,
      /; order->cents\n/,
      /^SIGSEGV reading order->customer->discount \(offset 32\): order->customer is NULL$/m,
      /^orders->next->cents = 100\n\[200, 100, 0\]$/m,
      /^Deadlock among 2 threads$/m,
      /drop\.bpf\.c:7:\d+: drop_ipv6 is rejected/,
    ];
    assert.deepEqual(causes.filter((cause) => !cause.test(stdout)), [], stdout + stderr);
  },
);
