// A thread that waits throughout a recording causes no event, so its stack is read from /proc at the start.
// The thread is not stopped for that. /proc then gives only two registers, and the unwinder must find the rest.
import { unlessUnreachable } from "../../bytes/error.ts";
import { decodeText } from "../../bytes/text.ts";
import { onFile } from "../../host/file.ts";
import { hostAt, textOf } from "../../host/host.ts";
import type { ThreadSnapshot } from "../../recording/perf/write/records.ts";
import { processStatus, threadsOf } from "../sys/proc.ts";
import { ANY_THREAD } from "./events.ts";
import { addressInKallsyms } from "./existing.ts";
import type { Targets } from "./targets.ts";

/** How much of a user stack is copied. With the kernel's frames, it must fit in one record of 64 KiB. */
export const SNAPSHOT_STACK_BYTES = 32768;

function copyStack(task: string, sp: bigint): Uint8Array {
  const bytes = new Uint8Array(SNAPSHOT_STACK_BYTES);
  const length = unlessUnreachable(() =>
    onFile(`${task}/mem`, () => {
      using memory = Deno.openSync(`${task}/mem`);
      memory.seekSync(sp, Deno.SeekMode.Start);
      return memory.readSync(bytes);
    })
  );
  return bytes.slice(0, (length ?? 0) & ~7);
}

function userPartOf(task: string): ThreadSnapshot["user"] {
  const words = / (0x\w+) (0x\w+)$/m.exec(textOf(hostAt(), `${task}/syscall`) ?? "");
  const [sp, pc] = words?.slice(1).map(BigInt) ?? [];
  return pc ? { sp, pc, stack: copyStack(task, sp) } : undefined;
}

/** /proc shows a kernel stack by name, and a recording needs addresses. */
function kernelStackReader(kallsyms: Uint8Array | undefined): (task: string) => bigint[] {
  const symbols = decodeText(kallsyms ?? new Uint8Array());
  const starts = new Map<string, bigint | undefined>();
  const startOf = (name: string) => addressInKallsyms(symbols, name);
  return (task) =>
    [...(textOf(hostAt(), `${task}/stack`) ?? "").matchAll(/^\S+ (\S+)\+(0x\w+)\S*(?: (\[\w+\]))?/gm)]
      .flatMap(
        ([, name, offset, module]) => {
          const start = starts.getOrInsertComputed(module ? `${name}\t${module}` : name, startOf);
          return start ? [start + BigInt(offset)] : [];
        },
      );
}

/** The sampled threads as they are now. A part of a stack that this user may not read is left out. */
export function takeSnapshots({ processes, sampled }: Targets, kallsyms?: Uint8Array): ThreadSnapshot[] {
  const kernelStackOf = kernelStackReader(kallsyms);
  const wanted = new Set(sampled);
  return processes.flatMap((pid) =>
    threadsOf(pid).filter((tid) => wanted.has(tid) || wanted.has(ANY_THREAD)).flatMap((tid) => {
      const state = processStatus(tid)?.state;
      if (state === undefined || "ZX".includes(state)) return [];
      const task = `/proc/${pid}/task/${tid}`;
      const isRunnable = state === "R";
      const stacks = isRunnable
        ? { kernelStack: [] }
        : { kernelStack: kernelStackOf(task), user: userPartOf(task) };
      return [{ pid, tid, isRunnable, ...stacks }];
    })
  );
}
