import { ObjscopeError } from "../../bytes/error.ts";
import { type Dso, openDso } from "../../dso/mod.ts";
import type { Process } from "../../open/process.ts";
import type { Core, Space } from "../../space/mod.ts";
import type { FlagValues } from "./command.ts";
import { fetchMissing, SEARCH_FLAGS, searchOptions } from "./search_flags.ts";

export const CORE_FLAGS = {
  core: { help: "A core file; -e then names its program, if that has moved", value: "FILE" },
  exe: { help: "A binary, in its link addresses", value: "FILE", short: "e" },
  ...SEARCH_FLAGS,
} as const;

/** The flags that say whose addresses and names a command works on. */
export const TARGET_FLAGS = {
  pid: { help: "A running process, which is not stopped", value: "N", short: "p" },
  kernel: { help: "The running kernel, or that of --vmlinux, --kallsyms or --root" },
  slide: { help: 'With --kernel: the KASLR slide, an oops\'s "Kernel Offset"', value: "HEX" },
  module: { help: "With --kernel: where a module's code starts", value: "NAME=ADDRESS", repeats: true },
  guest: { help: "With --kernel: it is a virtual machine's" },
  ...CORE_FLAGS,
} as const;

type TargetFlags = FlagValues<typeof TARGET_FLAGS>;

export type Target = Dso | Space;

export function isSpace(target: Target): target is Space {
  return "mappings" in target;
}

const usage = (message: string) => new ObjscopeError("usage", message);

export async function openTarget(flags: TargetFlags): Promise<Target> {
  const target = await openTargetIfGiven(flags);
  if (!target) throw usage("missing a target: give -e FILE, --pid N, --kernel or --core FILE");
  return target;
}

export async function openTargetIfGiven(flags: TargetFlags): Promise<Target | undefined> {
  const { exe, core, pid, kernel, slide, module, guest } = flags;
  const isKernel = kernel ||
    ((core ?? exe ?? pid) === undefined && (flags.vmlinux ?? flags.kallsyms) !== undefined);
  if (Number((core ?? exe) !== undefined) + Number(pid !== undefined) + Number(isKernel) > 1) {
    throw usage("give only one target: -e FILE, --pid N, --kernel or --core FILE");
  }
  if (!isKernel && (slide !== undefined || module.length > 0 || guest)) {
    throw usage("--slide, --module and --guest go with --kernel");
  }
  if (core !== undefined) return openCoreTarget(core, flags);
  if (exe !== undefined) {
    const dso = openDso(exe, searchOptions(flags));
    // A damaged file is refused now, before any input is awaited.
    void dso.type;
    if (flags.debuginfod) await fetchMissing([dso]);
    return dso;
  }
  if (pid !== undefined) return openProcessTarget(pid, flags);
  if (!isKernel) return undefined;
  const { openKernel } = await import("../../space/mod.ts");
  const modules = Object.fromEntries(module.map(moduleAndAddress));
  const open = () => openKernel({ ...searchOptions(flags), slide, modules, guest });
  if (flags.debuginfod) {
    // A kernel without symbols maps nothing, and each file that arrives changes what is mapped.
    await fetchMissing([openDso("[kernel.kallsyms]", { ...searchOptions(flags), guest })]);
    await fetchMissing(open().dsos().filter(({ path }) => !path.endsWith("kernel.kallsyms]")));
  }
  return open();
}

export async function openCoreTarget(path: string, flags: FlagValues<typeof CORE_FLAGS>): Promise<Core> {
  const { openCore } = await import("../../space/mod.ts");
  return withDownloads(openCore(path, { ...searchOptions(flags), executable: flags.exe }), flags);
}

export async function openProcessTarget(
  pid: string,
  flags: FlagValues<typeof SEARCH_FLAGS>,
): Promise<Process> {
  if (!/^[1-9]\d{0,9}$/.test(pid)) throw usage(`--pid takes a process id, not "${pid}"`);
  const { openProcess } = await import("../../open/process.ts");
  return withDownloads(openProcess(Number(pid), searchOptions(flags)), flags);
}

async function withDownloads<T extends Space>(space: T, flags: { debuginfod: boolean }): Promise<T> {
  if (flags.debuginfod) await fetchMissing(space.dsos());
  return space;
}

function moduleAndAddress(text: string): string[] {
  const pair = /^(.+)=(\w+)$/s.exec(text)?.slice(1);
  if (!pair) throw usage("--module takes NAME=ADDRESS, such as ext4=0xffffffffc0400000");
  return pair;
}
