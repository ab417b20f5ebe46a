import { addWarning } from "../../bytes/error.ts";
import { internalsOf } from "../../dso/dso.ts";
import type { Evidence } from "../../dso/trust.ts";
import type { Elf } from "../../elf/elf.ts";
import { sectionAddresses } from "../../elf/placement.ts";
import type { Region } from "../areas.ts";
import type { Image } from "../dso_cache.ts";
import type { SpaceState } from "../state.ts";
import { addressOfMark } from "./identity.ts";

const PAGE_BYTES = 4096n;

export interface KernelPlace {
  readonly start: bigint;
  readonly end: bigint;
  /** A symbol, such as `_text`, and its run-time address. Without one the kernel is taken not to have moved. */
  readonly reference?: { readonly name: string; readonly address: bigint };
}

export interface ModulePlace {
  readonly start: bigint;
  readonly end: bigint;
  /** Where its code starts, if not at `start`. */
  readonly base?: bigint;
  /** The run-time address of each section, as /sys/module has them. */
  readonly sections?: () => ReadonlyMap<string, bigint>;
  /** A kallsyms of the same boot, for what the module's own file cannot name. */
  readonly kallsyms?: { readonly image: Image; readonly evidence: Evidence };
}

/** Maps a kernel whose KASLR slide is worked out, on first use, from the reference symbol. */
export function mapKernel(space: SpaceState, image: Image, { start, end, reference }: KernelPlace): void {
  const place = (): Region[] => {
    if (!reference || !internalsOf(image.dso).namesPath) return [{ start, end, image, bias: 0n }];
    const linked = addressOfMark(image.dso, reference.name, reference.address);
    if (linked !== undefined) return [{ start, end, image, bias: reference.address - linked }];
    addWarning(space.warnings, `${image.path} has no ${reference.name}, so its KASLR slide is not known`);
    return [{ start, end, image, bias: 0n, evidence: { slide: "assumed" } }];
  };
  space.map({ start, end, path: image.path, image, place });
}

export function mapModule(space: SpaceState, image: Image, name: string, where: ModulePlace): void {
  const { start, end, base = start, sections, kallsyms } = where;
  const place = (): Region[] => {
    const elf = image.dso.elf ?? image.dso.debugElf;
    const fallback = kallsyms ? [{ start, end, bias: 0n, name, ...kallsyms }] : [];
    if (!elf) return kallsyms ? fallback : [{ start, end, image, bias: base, isInert: true, name }];
    const known = sections?.();
    const addresses = known?.size ? known : codeLayout(elf, base);
    const linked = sectionAddresses(elf);
    const regions = elf.sections().flatMap(({ name: section, index, size, flags }): Region[] => {
      const address = addresses.get(section);
      // The memory of .init sections is freed, and soon another module's.
      if (address === undefined || !flags.includes("A") || section.startsWith(".init") || size === 0) {
        return [];
      }
      return [{ start: address, end: address + BigInt(size), image, bias: address - linked[index], name }];
    });
    return [...regions.filter((region) => region.start < end && region.end > start), ...fallback];
  };
  space.map({ start, end, path: name, image, place });
}

/**
 * Where the kernel's loader puts a module's lasting code: section after section, in the order of the headers.
 * /proc/modules gives the start of it all, which is a page's; perf gives that of .text.
 */
function codeLayout(elf: Elf, base: bigint): Map<string, bigint> {
  const offsets = new Map<string, bigint>();
  let next = 0n;
  for (const { name, flags, size, alignment } of elf.sections()) {
    if (!flags.includes("A") || !flags.includes("X") || name.startsWith(".init")) continue;
    // The loader decides how large these are, so nothing after them can be placed.
    if (/^\.plt|ftrace_trampoline/.test(name) && offsets.has(".text")) break;
    const step = BigInt(alignment || 1);
    offsets.set(name, next = (next + step - 1n) / step * step);
    next += BigInt(size);
  }
  const origin = base % PAGE_BYTES === 0n ? base : base - (offsets.get(".text") ?? 0n);
  return new Map([...offsets].map(([name, offset]) => [name, origin + offset]));
}
