import { uncompressed } from "../lib/bytes/compress/compressed_file.ts";
import { ObjscopeError, unlessUnreachable } from "../lib/bytes/error.ts";
import { tell } from "../lib/commands/cli/output.ts";
import { Elf } from "../lib/elf/elf.ts";
import { startsLikeElf } from "../lib/elf/header.ts";
import { fileSource, sourceOf } from "../lib/host/file.ts";
import type { SearchOptions } from "../lib/mod.ts";
import { type FileKind, fileKind } from "../lib/open/file_kind.ts";
import type { Session } from "./evaluate/session.ts";

/** Each variable, the function that opens it, and whether that takes search options. */
const OPENERS = {
  elf: ["openElf", false],
  dso: ["openDso", true],
  archive: ["openArchive", false],
  bpf: ["openBpf", false],
  btf: ["openBtf", false],
  core: ["openCore", true],
  profile: ["openProfile", true],
  proc: ["openProcess", true],
  kernel: ["openKernel", true],
} as const;

export type Kind = keyof typeof OPENERS;

const OPENED_AS: Partial<Record<FileKind, Kind[]>> = {
  "core": ["core"],
  "bpf": ["bpf", "elf"],
  "btf": ["btf"],
  "archive": ["archive"],
  "zip": ["archive"],
  "recording": ["profile"],
  "pack": ["profile"],
  "kallsyms": ["dso"],
  "jit-map": ["dso"],
  "index": ["dso"],
  "gsym": ["dso"],
};

/** What a file can be opened as, by its content. */
export function kindsOf(path: string): Kind[] {
  // `perf record --threads` writes a folder.
  if (unlessUnreachable(() => fileSource(`${path}/data`))) return ["profile"];
  const kind = fileKind(path);
  if (OPENED_AS[kind]) return OPENED_AS[kind];
  const file = sourceOf(path);
  const source = uncompressed(file);
  if (startsLikeElf(source.read(0, Math.min(source.size, 4)))) {
    const elf = new Elf(source);
    if (source !== file) return ["dso"];
    // A module's BTF needs its kernel's, which is not at hand.
    return elf.section(".BTF")?.type === "PROGBITS" && elf.header.type !== "REL"
      ? ["elf", "dso", "btf"]
      : ["elf", "dso"];
  }
  const cause = source.size === 0
    ? "the file is empty"
    : "is not ELF, BTF, a recording, a pack, an archive or a symbol list";
  throw new ObjscopeError("malformed", cause, { path });
}

/** The program among `paths` that a core is of, as `gdb PROGRAM CORE` takes it. One of another build is left out. */
export async function programOf(
  core: string,
  paths: readonly string[],
  search: SearchOptions,
): Promise<string | undefined> {
  const programs = paths.filter((path) => kindsOf(path)[0] === "elf").map((path) => new Elf(sourceOf(path)))
    .filter((elf) => elf.header.type === "EXEC" || elf.dynamic().some(({ tag }) => tag === "DEBUG"));
  if (programs.length === 0) return undefined;
  const { openCore } = await import("../lib/space/mod.ts");
  const isAccepted = ({ path, buildId }: Elf) =>
    openCore(core, { ...search, executable: path }).dsos().some(({ elf }) => elf && elf.buildId === buildId);
  const found = programs.find((program) => unlessUnreachable(() => isAccepted(program)));
  if (!found) {
    tell(
      `warning: ${core} is not a core of ${
        programs.map(({ path }) => path).join(" or ")
      }, which is not used for it`,
    );
  }
  return found?.path;
}

/** Declares `kind`, or `kind2` if that is taken, and says so. It runs as an input, so that `.save` has it. */
export async function bind(
  session: Session,
  kind: Kind,
  search: SearchOptions,
  ...args: unknown[]
): Promise<void> {
  let name: string = kind;
  for (let count = 2; name in session.scope; count++) name = kind + count;
  const [opener, searches] = OPENERS[kind];
  const isDefault = ([key, value]: [string, unknown]) =>
    value === undefined || (key === "demangle" ? value : Object.keys(value as object).length === 0);
  const options = Object.entries(search).filter((option) => !isDefault(option));
  if (searches && options.length > 0) args.push(Object.fromEntries(options));
  await session.evaluate(`const ${name} = ${opener}(${args.map((each) => JSON.stringify(each)).join(", ")})`);
  tell(`${name} = ${session.scope[name]}`);
}
