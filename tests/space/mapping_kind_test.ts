import assert from "node:assert/strict";
import { kindOfMapping } from "../../lib/space/mapping_kind.ts";

/** The paths are those of /proc/PID/maps and of perf's mmap records. The kinds are for code, then for data. */
const KINDS = [
  [{ path: "/usr/lib/libc.so.6" }, "file", "file"],
  [{ path: "/opt/server (deleted)" }, "file", "file"],
  [{ path: "/tmp/code-cache", isBinary: false }, "jit", "none"],
  [{ path: "[vdso]" }, "vdso", "vdso"],
  [{ path: "[vdso]", isBinary: false }, "vdso", "vdso"],
  ...[
    "",
    "//anon",
    "[heap]",
    "[stack]",
    "[anon:v8]",
    "/dev/zero (deleted)",
    "/SYSV00000000 (deleted)",
    "/anon_hugepage (deleted)",
  ]
    .map((path) => [{ path }, "jit", "none"]),
  [{ path: "/memfd:doublemapper (deleted)" }, "jit", "none"],
  [{ path: "/memfd:plugin (deleted)", isBinary: true }, "file", "file"],
  [{ path: "/dev/hugepages/code", isHugePage: true }, "jit", "none"],
  [{ path: "/dev/hugepages/server", isHugePage: true, isBinary: true }, "file", "file"],
  ...["[vsyscall]", "[vectors]", "[sigpage]", "[uprobes]", "[vvar]", "//toolong"]
    .map((path) => [{ path }, "none", "none"]),
];

Deno.test("a mapping is a file, the vdso, JIT code or none of them", () => {
  for (const [facts, ...expected] of KINDS) {
    const kinds = [true, false].map((isExecutable) => kindOfMapping({ ...facts, isExecutable }));
    assert.deepEqual(kinds, expected, JSON.stringify(facts));
  }
});
