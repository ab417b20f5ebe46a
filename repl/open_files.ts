import { btfByteOrder } from "../lib/btf/table/header.ts";
import { uncompressed } from "../lib/bytes/compress/compressed_file.ts";
import { ObjscopeError } from "../lib/bytes/error.ts";
import { tell } from "../lib/commands/cli/output.ts";
import { Elf } from "../lib/elf/elf.ts";
import { startsLikeElf } from "../lib/elf/header.ts";
import { fileSource, onFile } from "../lib/host/file.ts";
import { isTar } from "../lib/archive/tar.ts";
import type { SearchOptions } from "../lib/mod.ts";
import { hwpmcByteOrder } from "../lib/recording/hwpmc/layout.ts";
import { isPerfData } from "../lib/recording/perf/header.ts";
import { textTableKind } from "../lib/symbol/text_tables.ts";
import type { Session } from "./evaluate/session.ts";

/** Each variable, the function that opens it, and whether that takes search options. */
const OPENERS = {
  elf: ["openElf", false],
  dso: ["openDso", true],
  bpf: ["openBpf", false],
  btf: ["openBtf", false],
  core: ["openCore", true],
  profile: ["openProfile", true],
  proc: ["openProcess", true],
  kernel: ["openKernel", true],
} as const;

export type Kind = keyof typeof OPENERS;

const SNIFFED_BYTES = 1 << 16;

/** What a file can be opened as, by its content. */
export function kindsOf(path: string): Kind[] {
  // `perf record --threads` writes a folder.
  const hasData = () => [...Deno.readDirSync(path)].some(({ name, isFile }) => name === "data" && isFile);
  if (onFile(path, () => Deno.statSync(path).isDirectory && hasData())) return ["profile"];
  // It claims to be empty.
  if (path === "/proc/kallsyms") return ["dso"];
  const file = fileSource(path);
  const source = uncompressed(file);
  const start = source.read(0, Math.min(source.size, SNIFFED_BYTES));
  if (startsLikeElf(start)) {
    const elf = new Elf(source);
    if (elf.header.type === "CORE") return ["core"];
    if (source !== file) return ["dso"];
    if (elf.machine === "EM_BPF") return ["bpf", "elf"];
    // A module's BTF needs its kernel's, which is not at hand.
    return elf.section(".BTF")?.type === "PROGBITS" && elf.header.type !== "REL"
      ? ["elf", "dso", "btf"]
      : ["elf", "dso"];
  }
  if (btfByteOrder(start)) return ["btf"];
  if (isPerfData(start) || isTar(start) || hwpmcByteOrder(start)) return ["profile"];
  if (textTableKind(start)) return ["dso"];
  const cause = source.size === 0
    ? "the file is empty"
    : "is not ELF, BTF, a recording, a pack or a symbol list";
  throw new ObjscopeError("malformed", cause, { path });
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
