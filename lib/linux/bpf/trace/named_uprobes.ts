/**
 * Uprobes that children inherit. A probe of the uprobe PMU cannot be inherited, since the kernel would read the
 * binary's path from the memory of the process that forks. So these probes are defined in tracefs, and opened
 * as tracepoints. A definition does nothing by itself, and one that a killed objscope left is removed by the next.
 */
import { hex } from "../../../bytes/address.ts";
import { unlessUnreachable } from "../../../bytes/error.ts";
import { cString, encodeText } from "../../../bytes/text.ts";
import { onFile } from "../../../host/file.ts";
import { hostAt, textOf } from "../../../host/host.ts";
import { checked, Descriptor, syscall } from "../../sys/libc.ts";
import { PerfEvent } from "../../sys/perf_event.ts";
import { EVENT_TYPE } from "../../sys/perf_event_names.ts";
import { processStatus } from "../../sys/proc.ts";
import { withTracefs } from "../../sys/tracefs.ts";
import type { UprobePlace } from "./uprobe_places.ts";

const GROUP = `objscope_${Deno.pid}`;
let count = 0;

/**
 * The attribute for such a probe. At a switch between related tasks the kernel may swap their events, after which
 * a uprobe follows the wrong task and loses calls. Samples with PERF_SAMPLE_READ and PERF_SAMPLE_TID turn that off.
 */
export const INHERITED = { sampleType: 1 << 4 | 1 << 1, flags: { inherit: true } } as const;

/** Kernels before 6.12 refuse that attribute. */
function canInherit(): boolean {
  const DUMMY = 9n;
  using event = unlessUnreachable(() =>
    new PerfEvent({ ...INHERITED, type: EVENT_TYPE.software, config: DUMMY }, Deno.pid, -1, "a test event")
  );
  return event !== undefined;
}

/** Returns the tracepoint id of each place, or undefined if this cannot be done here. `owner` removes them. */
export function defineUprobes(
  path: string,
  places: readonly UprobePlace[],
  isReturn: boolean,
  owner: DisposableStack,
): bigint[] | undefined {
  if (!canInherit()) return undefined;
  return unlessUnreachable(() =>
    withTracefs("write", (root) => {
      const [CURRENT_FOLDER, PATH_ONLY] = [-100, 0o12000000];
      // A definition cannot quote a path that has spaces.
      using binary = new Descriptor(
        checked(syscall("openat", CURRENT_FOLDER, cString(path), PATH_ONLY), path),
      );
      const list = `${root}/uprobe_events`;
      const file = owner.use(onFile(list, () => Deno.openSync(list, { append: true })));
      const send = (line: string) => onFile(list, () => file.writeSync(encodeText(`${line}\n`)));
      // The kernel refuses to remove a probe that is in use.
      const remove = (name: string) => void unlessUnreachable(() => send(`-:${name}`));
      for (const [, name, pid] of (textOf(hostAt(), list) ?? "").matchAll(/^[pr]:(objscope_(\d+)\/\w+)/gm)) {
        if (!processStatus(Number(pid))) remove(name);
      }
      return places.map(({ fileOffset, semaphoreOffset }) => {
        const name = `${GROUP}/probe_${Date.now().toString(36)}_${count++}`;
        const semaphore = semaphoreOffset ? `(${hex(semaphoreOffset)})` : "";
        send(`${isReturn ? "r" : "p"}:${name} /proc/self/fd/${binary.fd}:${hex(fileOffset)}${semaphore}`);
        owner.adopt(name, remove);
        return BigInt(textOf(hostAt(), `${root}/events/${name}/id`) ?? 0);
      });
    })
  );
}
