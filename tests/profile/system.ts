import { CONTEXT_KERNEL, CONTEXT_USER, jitdumpBuilder, KERNEL, perfBuilder } from "../recording/builders.ts";
import { ROOT, WORK, writeUnder } from "./support.ts";

const TEXT = 0xffffffff9a000000n;
const MODULE = 0xffffffffc0010000n;
const BPF = 0xffffffffc0800000n;
const KALLSYMS = `ffffffff9a000000 T _text
ffffffff9a001000 T do_syscall_64
ffffffff9a002000 T vfs_read
ffffffff9a003000 T _etext
ffffffffc0010000 t ext4_read\t[ext4]
`;

/** The stack of each sample of `writeSystem`, and the cause where it has no name. */
export const SYSTEM_STACKS = [
  "vfs_read do_syscall_64 render main",
  "ext4_read vfs_read",
  "bpf_prog_0123456789abcdef_count",
  "unmapped",
  "LazyCompile:*tick /srv/app.js:3",
  "dumped",
  "binary-changed",
];

/** Fills `root` with a kallsyms, JIT files and binaries, and returns a made-up recording that needs them all. */
export function writeSystem(root) {
  const perf = perfBuilder({ monotonic: true });
  const dump = jitdumpBuilder();
  writeUnder(root, "/proc/kallsyms", KALLSYMS);
  writeUnder(root, "/tmp/perf-7.map", "70000 40 LazyCompile:*tick /srv/app.js:3\n");
  writeUnder(root, "/srv/jit-8.dump", dump.file([dump.load(5, 1, "dumped", 0x70000, 64)]));
  for (const path of [WORK.path, "/opt/old"]) writeUnder(root, path, Deno.readFileSync(ROOT + WORK.path));
  const inKernel = (time, ...chain) => perf.sample(7, time, [CONTEXT_KERNEL, ...chain], { mode: KERNEL });
  return perf.file([
    perf.mmap(-1, 0, "[kernel.kallsyms]_text", TEXT, 0x3000, { offset: TEXT, mode: KERNEL }),
    perf.mmap(-1, 0, "/lib/modules/6.1.0/ext4.ko", MODULE, 0x1000, { mode: KERNEL }),
    perf.mmap(7, 1, WORK.path, 0x10000, 0x1000, { buildId: WORK.buildId }),
    perf.mmap(7, 1, "/opt/old", 0x20000, 0x1000, { buildId: "ab".repeat(20) }),
    perf.mmap(7, 1, "//anon", 0x70000, 0x1000),
    perf.mmap(8, 1, "/srv/jit-8.dump", 0x60000, 0x1000),
    perf.mmap(8, 1, "//anon", 0x70000, 0x1000),
    inKernel(10, TEXT + 0x2010n, TEXT + 0x2000n, CONTEXT_USER, 0x10000 + WORK.render, 0x10008 + WORK.main),
    inKernel(11, MODULE + 8n, TEXT + 0x2010n),
    perf.ksymbol(12, BPF, 64, "bpf_prog_0123456789abcdef_count"),
    inKernel(13, BPF + 4n),
    perf.ksymbol(14, BPF, 64, "bpf_prog_0123456789abcdef_count", true),
    inKernel(15, BPF + 4n),
    perf.sample(7, 16, [0x70010]),
    perf.sample(8, 17, [0x70010]),
    perf.sample(7, 18, [0x20000 + WORK.main]),
  ]);
}
