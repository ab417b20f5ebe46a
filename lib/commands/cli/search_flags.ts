import { ObjscopeError } from "../../bytes/error.ts";
import { printable } from "../../bytes/text.ts";
import { type Dso, fetchDebugInfo, type SearchOptions } from "../../dso/mod.ts";
import type { FlagValues } from "./command.ts";
import { tell } from "./output.ts";

/** The flags of every command that searches for files. */
export const SEARCH_FLAGS = {
  root: { help: "Resolve every path inside this folder", value: "DIR", alias: "symfs" },
  debugDir: { help: "Also look for debug files here", value: "DIR", repeats: true },
  vmlinux: { help: "The kernel's ELF file", value: "FILE" },
  kallsyms: { help: "The kernel's kallsyms or System.map", value: "FILE" },
  vdso: { help: "The vdso's ELF file", value: "FILE" },
  release: { help: "The target's kernel release (uname -r)", value: "RELEASE" },
  arch: { help: "The target's architecture (uname -m)", value: "ARCH" },
  pattern: {
    help:
      "Also try this path in the debug, vmlinux, vdso or module search, such as vmlinux=/k/{release}/vmlinux",
    value: "SEARCH=PATH",
    repeats: true,
  },
  debuginfod: { help: "Download missing debug files from the servers in DEBUGINFOD_URLS" },
  noIndex: { help: "Ignore indexes, and read the debug files themselves" },
  noDemangle: { help: "Keep C++ and Rust names mangled" },
} as const;

export function searchOptions(flags: FlagValues<typeof SEARCH_FLAGS>): SearchOptions {
  const { root, debugDir, vmlinux, kallsyms, vdso, release, arch } = flags;
  const patterns: Record<string, string[]> = Object.create(null);
  for (const pattern of flags.pattern) {
    const [, search, path] = /^(\w+)=(.+)$/s.exec(pattern) ?? [];
    if (!path) {
      throw new ObjscopeError("usage", `--pattern takes SEARCH=PATH, such as debug=/symbols/{base}.debug`);
    }
    (patterns[search] ??= []).push(path);
  }
  return {
    root,
    debugDirs: debugDir,
    vmlinux,
    kallsyms,
    vdso,
    release,
    arch,
    patterns,
    index: !flags.noIndex,
    demangle: !flags.noDemangle,
    debuginfodCache: flags.debuginfod,
  };
}

/** For --debuginfod. A failed download is a warning: what is at hand still gives answers. */
export async function fetchMissing(dsos: Iterable<Dso>): Promise<void> {
  for (const dso of dsos) {
    if (dso.buildId === null) continue;
    if (dso.lacksDwarf()) await fetchOne(dso, "debuginfo");
    if (dso.elf === null && dso.debugElf !== null && !dso.path.startsWith("[")) {
      await fetchOne(dso, "executable");
    }
  }
}

async function fetchOne(dso: Dso, artifact: "debuginfo" | "executable"): Promise<void> {
  const bar = Deno.stderr.isTerminal() ? progressBar(`${dso.path.split("/").at(-1)} ${artifact}`) : undefined;
  try {
    await fetchDebugInfo(dso, { artifact, onProgress: bar?.update }).finally(bar?.clear);
  } catch (error) {
    if (!(error instanceof ObjscopeError) || error.code === "usage") throw error;
    tell(`warning: ${error.message}`);
  }
}

function progressBar(label: string): { update(received: number, total: number | null): void; clear(): void } {
  const draw = (text: string) => Deno.stderr.writeSync(new TextEncoder().encode(`\r\x1b[K${text}`));
  const megabytes = (bytes: number) => (bytes / 1e6).toFixed(1);
  let drawnAt = -Infinity;
  return {
    update(received, total) {
      if (performance.now() - drawnAt < 100) return;
      drawnAt = performance.now();
      const bar = total ? `[${"#".repeat(Math.min(24, 24 * received / total)).padEnd(24)}] ` : "";
      draw(
        `${printable(label).slice(0, 32)} ${bar}${megabytes(received)}${
          total ? `/${megabytes(total)}` : ""
        } MB`,
      );
    },
    clear: () => void draw(""),
  };
}

const { debugDir, debuginfod, noDemangle } = SEARCH_FLAGS;

/** The search flags of a command that reads the very file that it is given, and looks only for its debug file. */
export const DEBUG_FILE_FLAGS = { debugDir, debuginfod, noDemangle } as const;

export function debugFileOptions(flags: FlagValues<typeof DEBUG_FILE_FLAGS>): SearchOptions {
  return { debugDirs: flags.debugDir, demangle: !flags.noDemangle, debuginfodCache: flags.debuginfod };
}
