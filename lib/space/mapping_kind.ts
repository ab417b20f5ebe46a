/**
 * The one rule for what a user-space mapping holds. Live processes, cores, recordings and traces each say what
 * they know about the mapping and how they open an image; the choice between the images is made here.
 */
import type { MapRequest } from "./areas.ts";
import type { Image } from "./dso_cache.ts";

/** `none` is memory that no symbol source covers: data, or a page that the kernel provides. */
export type MappingKind = "file" | "vdso" | "jit" | "none";

export interface MappingFacts {
  /** As the kernel gives it: a file, a label such as `[heap]`, perf's `//anon`, or empty. */
  readonly path: string;
  readonly isExecutable: boolean;
  /** Whether it maps an ELF file, if the source could look. Without this the path decides. */
  readonly isBinary?: boolean;
  /** Huge pages are backed by a file of hugetlbfs, which is no binary. */
  readonly isHugePage?: boolean;
}

/** How a source opens each kind of image. Only the opener for the mapping's kind is called. */
export type ImageOpeners = Partial<Record<Exclude<MappingKind, "none">, () => Image | undefined>>;

/** A mapping as perf_event reports it, in a recording or during a trace. */
export interface ReportedMapping extends Omit<MappingFacts, "isBinary"> {
  readonly start: bigint;
  readonly end: bigint;
  readonly fileOffset: bigint;
  readonly buildId: string | null;
}

const ANONYMOUS = /^($|\/\/anon$|\/dev\/zero|\/anon_hugepage|\/SYSV|\[(stack|heap|anon))/;
/** The kernel's own pages, such as `[vsyscall]`, and its stand-ins for a path, such as `//toolong`. */
const LABEL = /^(\[|\/\/)/;

/** Whether the path names ordinary memory. A memfd does not count, since a binary can be loaded from one. */
export function isAnonymous(path: string): boolean {
  return ANONYMOUS.test(path);
}

export function kindOfMapping({ path, isExecutable, isBinary, isHugePage }: MappingFacts): MappingKind {
  if (path === "[vdso]") return "vdso";
  if (!isAnonymous(path)) {
    if (LABEL.test(path)) return "none";
    if (isBinary ?? !(isHugePage || path.startsWith("/memfd:"))) return "file";
  }
  // Code that was not loaded from a binary was written at run time.
  return isExecutable ? "jit" : "none";
}

/** The image that names a mapping's addresses. A JIT lists run-time addresses, so its bias is zero. */
export function imageOfMapping(facts: MappingFacts, open: ImageOpeners): Pick<MapRequest, "image" | "bias"> {
  const kind = kindOfMapping(facts);
  return kind === "none" ? {} : { image: open[kind]?.(), bias: kind === "jit" ? 0n : undefined };
}

/** The kernel reports a build id only for an ELF file, but an ELF file need not have one. */
export function factsOfReported({ path, isExecutable, isHugePage, buildId }: ReportedMapping): MappingFacts {
  return { path, isExecutable, isHugePage, isBinary: buildId ? true : undefined };
}

/** What to map for one of perf_event's reports. */
export function requestOfReported(mapping: ReportedMapping, open: ImageOpeners): MapRequest {
  const { start, end, path, isExecutable } = mapping;
  const { image, bias } = imageOfMapping(factsOfReported(mapping), open);
  // The vdso is mapped whole, whatever offset is reported for it.
  const fileOffset = path === "[vdso]" ? 0n : mapping.fileOffset;
  return {
    start,
    end,
    path,
    fileOffset,
    permissions: isExecutable ? "r-x" : "r--",
    image,
    bias,
    isReported: true,
  };
}
