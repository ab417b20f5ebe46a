// A recording has the host's process ids and the container's paths, and the kernel is the host's.
import { unlessUnreachable } from "../../bytes/error.ts";
import { type ByteSource, memorySource } from "../../bytes/source.ts";
import { Dso, internalsOf } from "../../dso/dso.ts";
import type { SearchOptions } from "../../dso/search/request.ts";
import { hostAt } from "../../host/host.ts";
import { LiveProcess } from "../../host/process.ts";
import type { Binaries } from "./binaries.ts";

/**
 * A file that a recorded process wrote in its container, if that process is still running here. `pathOf` gets
 * the id that the process knows itself by.
 */
export function fileInContainer(
  { facts, packed, identity }: Binaries,
  pid: number,
  pathOf: (innerPid: number) => string,
): ByteSource | undefined {
  if (packed || facts.hostname !== Deno.hostname()) return undefined;
  return unlessUnreachable(() => {
    const process = new LiveProcess(pid);
    const isRecorded = process.startedAt < identity.clock.ended;
    if (!isRecorded || (!process.root && process.innerPid === pid)) return undefined;
    const [tree, path] = [hostAt(process.root), pathOf(process.innerPid)];
    // The runtime may be appending to the file, so it is read in one go.
    return process.isOlder(tree.display(path))
      ? undefined
      : memorySource(tree.readFile(path), tree.display(path));
  });
}

/**
 * A container's tree has no kernel. So if the root that the user gave lacks the kernel, a module or the vdso,
 * this machine's is used, provided that it has the recorded build id.
 */
export function ofHostKernel(inRoot: Dso, options: SearchOptions): Dso | undefined {
  const { request } = internalsOf(inRoot);
  const isNamedByUser = options.vmlinux ?? options.kallsyms ?? options.vdso;
  if (options.root === undefined || !request.buildId || isNamedByUser) return undefined;
  if (internalsOf(inRoot).namesPath) return undefined;
  const here = new Dso(request, { ...options, root: undefined, userHost: undefined }, hostAt());
  return here.trust === "verified" ? here : undefined;
}
