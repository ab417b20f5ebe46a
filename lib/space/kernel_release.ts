import { stringAt } from "../bytes/text.ts";
import type { Dso } from "../dso/dso.ts";
import { unlessUnreachable } from "../dso/search_scope.ts";

/** The release that a vmlinux gives in its banner. Its modules are filed under that. */
export function kernelRelease(kernel: Dso): string | undefined {
  const table = kernel.elf?.symbolTable("SYMTAB");
  const banner = table && kernel.findSymbol("linux_banner");
  const bytes = banner && unlessUnreachable(() => kernel.readAddress(banner.address, banner.size));
  return bytes && /^Linux version (\S+)/.exec(stringAt(bytes, 0))?.[1];
}
