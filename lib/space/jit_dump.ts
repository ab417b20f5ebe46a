import { addWarning, ObjscopeError } from "../bytes/error.ts";
import type { ByteSource } from "../bytes/source.ts";
import { Dso, internalsOf } from "../dso/dso.ts";
import type { Evidence } from "../dso/trust.ts";
import { JitDump } from "../recording/jitdump.ts";
import { JitTables } from "../unwind/jit_tables.ts";
import type { Code } from "../unwind/unwind.ts";
import type { Image } from "./dso_cache.ts";
import type { SpaceState } from "./state.ts";

/**
 * Names and unwinds a process's JIT code, as it is now, by the jitdump that the process has mapped. The file is
 * read on first use. Returns the image for the JIT's memory. `evidence` is for a file that is known only by its path.
 */
export function useJitDump(
  space: SpaceState,
  path: string,
  open: () => ByteSource,
  evidence: Evidence = {},
): Image {
  const { cache, warnings } = space;
  let dump: JitDump | undefined;
  const image = cache.adopt(path, () => {
    try {
      dump = new JitDump(open(), warnings);
    } catch (error) {
      if (!(error instanceof ObjscopeError)) throw error;
      addWarning(warnings, `a jitdump is not used: ${error.message}`);
    }
    const symbols = dump?.code.map(({ name, start, size }) => ({ name, address: start, size })) ?? [];
    return new Dso({ kind: "jit", path, symbols }, cache.options, cache.host);
  }, () => evidence);
  space.withJitCode = (mapped: Code) => {
    const { symbols } = internalsOf(image.dso);
    // Of the functions that have had an address, the last one is there now.
    const byStart = new Map(dump?.code.map((code) => [code.start, code]));
    const find = (address: number) => byStart.get(symbols.symbolAt(BigInt(address))?.address ?? -1n);
    return dump ? new JitTables(dump).over(mapped, find) : mapped;
  };
  return image;
}
