import { ObjscopeError } from "../../bytes/error.ts";
import type { SearchOptions, SearchPatterns } from "./request.ts";

/** Where a DSO's symbols came from. The names are those of perf's binary types. */
export type DsoType =
  | "kallsyms"
  | "guest-kallsyms"
  | "vmlinux"
  | "guest-vmlinux"
  | "kcore"
  | "guest-kcore"
  | "system-path-kmodule"
  | "system-path-kmodule-comp"
  | "guest-kmodule"
  | "guest-kmodule-comp"
  | "system-path-dso"
  | "debuglink"
  | "build-id-cache"
  | "build-id-cache-debuginfo"
  | "fedora-debuginfo"
  | "ubuntu-debuginfo"
  | "mixedup-ubuntu-debuginfo"
  | "buildid-debuginfo"
  | "openembedded-debuginfo"
  | "gnu-debugdata"
  | "gopclntab"
  | "gsym"
  | "debuginfod-cache"
  | "custom-debuginfo"
  | "index"
  | "index-cache"
  | "supplementary"
  | "split-object"
  | "split-package"
  | "java-jit"
  | "bpf-prog-info"
  | "bpf-image"
  | "ool"
  | "vdso"
  | "not-found";

/** A path with `{fields}`. It is skipped when a field is unknown, and repeated when one has several values. */
export type Pattern = readonly [rule: DsoType, path: string];

const FIELDS = [
  "release",
  "arch",
  "path",
  "dir",
  "base",
  "link",
  "buildId",
  "buildIdPath",
  "underUsr",
  "debugDir",
  "cache",
  "debuginfod",
] as const;
export type Fields = { readonly [Field in typeof FIELDS[number]]?: string | readonly string[] };

const BY_BUILD_ID: Pattern[] = [["buildid-debuginfo", "{debugDir}/.build-id/{buildIdPath}.debug"]];
const DEBUGINFOD: Pattern[] = [
  ["debuginfod-cache", "{debuginfod}/{buildId}/debuginfo"],
  ["debuginfod-cache", "{debuginfod}/{buildId}/executable"],
];
const CACHED: Pattern[] = [
  ["build-id-cache", "{cache}/.build-id/{buildIdPath}/elf"],
  ["build-id-cache-debuginfo", "{cache}/.build-id/{buildIdPath}/debug"],
];

/** Every search, in perf's order. `gnu-debugdata` and `system-path-dso` stand for the binary itself. */
export const PATTERNS = {
  debug: [
    ["debuglink", "{dir}/{link}"],
    ["debuglink", "{dir}/.debug/{link}"],
    ["debuglink", "{debugDir}{dir}/{link}"],
    ...CACHED,
    ["fedora-debuginfo", "{debugDir}{path}.debug"],
    ["ubuntu-debuginfo", "{debugDir}{path}"],
    ...BY_BUILD_ID,
    ["gnu-debugdata", ""],
    ["system-path-dso", ""],
    ["openembedded-debuginfo", "{dir}/.debug/{base}"],
    ["mixedup-ubuntu-debuginfo", "{debugDir}{underUsr}"],
    ...DEBUGINFOD,
  ],
  vmlinux: [
    CACHED[0],
    ["vmlinux", "vmlinux"],
    ["vmlinux", "/boot/vmlinux"],
    ["vmlinux", "/boot/vmlinux-{release}"],
    ["vmlinux", "/usr/lib/debug/boot/vmlinux-{release}"],
    ["vmlinux", "/lib/modules/{release}/build/vmlinux"],
    ["vmlinux", "/usr/lib/debug/lib/modules/{release}/vmlinux"],
    ["vmlinux", "/usr/lib/debug/boot/vmlinux-{release}.debug"],
    ...BY_BUILD_ID,
    DEBUGINFOD[0],
  ],
  kallsyms: [
    ["kallsyms", "{cache}/[kernel.kallsyms]/{buildId}/kallsyms"],
    ["kallsyms", "{cache}/.build-id/{buildIdPath}/kallsyms"],
    ["kallsyms", "{cache}/[kernel.kallsyms]/{buildId}"],
  ],
  vdso: [
    ["vdso", "/lib/modules/{release}/vdso/vdso.so"],
    ["vdso", "/lib/modules/{release}/vdso/vdso64.so"],
    ["vdso", "/lib/modules/{release}/vdso/vdso32.so"],
    ["vdso", "/lib/modules/{release}/build/arch/{arch}/vdso/vdso.so.dbg"],
    ["vdso", "/lib/modules/{release}/build/arch/{arch}/kernel/vdso/vdso.so.dbg"],
    ["vdso", "/lib/modules/{release}/build/arch/{arch}/entry/vdso/vdso32.so.dbg"],
    ["vdso", "/lib/modules/{release}/build/arch/{arch}/entry/vdso/vdso64.so.dbg"],
    ...BY_BUILD_ID,
    ["build-id-cache", "{cache}/.build-id/{buildIdPath}/vdso"],
    DEBUGINFOD[0],
  ],
  module: [
    ["system-path-kmodule", "/lib/modules/{release}"],
    ["system-path-kmodule", "/usr/lib/modules/{release}"],
    ["ubuntu-debuginfo", "{debugDir}/lib/modules/{release}"],
  ],
} satisfies Record<string, Pattern[]>;

const CUSTOM_RULES = {
  debug: "custom-debuginfo",
  vmlinux: "vmlinux",
  vdso: "vdso",
  module: "system-path-kmodule",
} as const;

/** The user's patterns for one search, then the built-in ones. */
export function patternsFor(search: keyof SearchPatterns, custom: SearchPatterns = {}): Pattern[] {
  return [
    ...(custom[search] ?? []).map((path): Pattern => [CUSTOM_RULES[search], path]),
    ...PATTERNS[search],
  ];
}

const FIELD = /\{(\w+)\}/g;

export function checkSearchOptions({ patterns = {}, debugDirs, dwarfPackages }: SearchOptions): void {
  if (![debugDirs, ...Object.values(patterns)].every((paths) => Array.isArray(paths ?? []))) {
    throw new ObjscopeError("usage", "Cannot use these options: debugDirs and each of patterns are arrays");
  }
  if (!Array.isArray(dwarfPackages ?? [])) {
    throw new ObjscopeError("usage", "Cannot use these options: dwarfPackages is an array");
  }
  for (const [search, paths] of Object.entries(patterns)) {
    if (!Object.hasOwn(CUSTOM_RULES, search)) {
      throw new ObjscopeError(
        "usage",
        `Cannot add patterns to "${search}": choose from ${Object.keys(CUSTOM_RULES)}`,
      );
    }
    const unknown = [...String(paths).matchAll(FIELD)].find(([, field]) =>
      !FIELDS.some((known) => known === field)
    );
    if (unknown) {
      throw new ObjscopeError("usage", `Cannot fill in ${unknown[0]} in a pattern: choose from ${FIELDS}`);
    }
  }
}

export function expand(path: string, fields: Fields): string[] {
  // Odd parts are field names. Splitting first keeps braces within a value from being read as fields.
  return path.split(FIELD).reduce((starts: string[], part, index) => {
    const values = index % 2 ? [fields[part as keyof Fields] ?? []].flat() : [part];
    return starts.flatMap((start) => values.map((value) => start + value));
  }, [""]);
}
