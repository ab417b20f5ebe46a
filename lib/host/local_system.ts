import { fill, onFile, readText } from "./file.ts";
import { normalize } from "./host.ts";

/** Undefined unless this machine runs Linux. */
export function localRelease(): string | undefined {
  return Deno.build.os === "linux" ? Deno.osRelease() : undefined;
}

export function localArchitecture(): string {
  return Deno.build.arch;
}

export function isRoot(): boolean {
  return Deno.uid() === 0;
}

/** perf's build-id cache. */
export function localBuildIdCache(): string | undefined {
  const home = Deno.env.get("HOME");
  return Deno.env.get("PERF_BUILDID_DIR") || (home && `${home}/.debug`);
}

/** The folder that elfutils' client uses, so that gdb and we share downloads. */
export function debuginfodCache(): string | undefined {
  const chosen = Deno.env.get("DEBUGINFOD_CACHE_PATH");
  if (chosen) return chosen;
  const home = Deno.env.get("HOME");
  try {
    if (home && Deno.statSync(`${home}/.debuginfod_client_cache`).isDirectory) {
      return `${home}/.debuginfod_client_cache`;
    }
  } catch {
    // Only old elfutils clients made that folder, so it is usually missing.
  }
  const caches = Deno.env.get("XDG_CACHE_HOME") || (home && `${home}/.cache`);
  return caches && `${caches}/debuginfod_client`;
}

export function absolutePath(path: string): string {
  return normalize(path.startsWith("/") ? path : `${Deno.cwd()}/${path}`);
}

/** The running kernel's vdso, copied from our own mapping of it. */
export function readOwnVdso(): Uint8Array | undefined {
  const [, start, end] = /^(\w+)-(\w+) .* \[vdso\]$/m.exec(readText("/proc/self/maps")) ??
    [];
  if (!start) return undefined;
  return onFile("/proc/self/mem", () => {
    using memory = Deno.openSync("/proc/self/mem");
    const image = new Uint8Array(parseInt(end, 16) - parseInt(start, 16));
    memory.seekSync(BigInt(`0x${start}`), Deno.SeekMode.Start);
    return image.subarray(0, fill(memory, image));
  });
}
