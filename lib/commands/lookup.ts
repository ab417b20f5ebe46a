import { demangle } from "../demangle/mod.ts";
import type { ElfSymbol } from "../elf/mod.ts";
import type { Dso, LineMatch, SymbolMatch } from "../dso/mod.ts";
import { formatTable } from "../render/table.ts";
import type { Space, SpaceSymbol } from "../space/mod.ts";
import { nearSymbolNames } from "../symbol/mod.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { print, printJsonLine, tell, tellWarnings } from "./cli/output.ts";
import { isSpace, openTarget, type Target, TARGET_FLAGS } from "./cli/target.ts";

/** `path:line`, and the column that compilers and `symbolize` add. A C++ name has no digits after a single colon. */
const SOURCE_LINE = /^(.*?[^:]):([1-9]\d{0,8})(?::\d+)?:?$/s;

/** `DSO!NAME`, but not `operator!` or a glob's `[!a]`. */
const IN_BINARY = /^([^!]+)(?<!operator|\[)!(.+)$/s;

type Match = SymbolMatch | SpaceSymbol | LineMatch;

/** With `-e FILE`, `DSO!NAME` is accepted if DSO is that file, so that the same operand works on every target. */
function withoutOwnName(target: Target, text: string): string {
  const [, dso, name] = IN_BINARY.exec(text) ?? [];
  if (!dso || isSpace(target)) return text;
  return [target.path, target.path.split("/").at(-1), target.elf?.soname].includes(dso) ? name : text;
}

function find(target: Target, name: string): Match[] {
  const [, path, line] = SOURCE_LINE.exec(name) ?? [];
  if (path) return target.findLine(path, Number(line));
  const exact = target.findSymbols(name, { exact: true });
  if (exact.length > 0) return exact;
  // An imported `malloc` is explained, and not taken to abbreviate some `pool::malloc`.
  const abbreviated = target.findSymbols(name);
  return abbreviated.length > 0 && !isSpace(target) && whyNoAddress(target, name) ? [] : abbreviated;
}

function nearMatches(target: Target, name: string): string {
  const near = nearSymbolNames(target, name).slice(0, 8);
  return near.length > 0 ? `; near matches: ${near.join(", ")}` : "";
}

function whyMissingIn(space: Space, text: string): string {
  const [, dso, name] = IN_BINARY.exec(text) ?? [];
  if (!dso) {
    const owner = space.dsos().find((each) => symbolsNamed(each, text).some(isThreadLocal));
    return owner
      ? `${owner.path}: ${whyNoAddress(owner, text)}`
      : `no mapped binary has ${text}${nearMatches(space, text)}`;
  }
  const [binary] = space.dsos(dso);
  return binary
    ? `${dso}: ${whyMissing(binary, name)}`
    : `no binary named ${dso} is mapped (see objscope maps)`;
}

function whyMissing(target: Dso, name: string): string {
  const [, path, line] = SOURCE_LINE.exec(name) ?? [];
  const { explanation } = target.debugSearch();
  if (!path) {
    return whyNoAddress(target, name) ??
      `no symbol named ${name}${nearMatches(target, name)}${explanation ? `; ${explanation}` : ""}`;
  }
  const search = target.lineSearch(path, Number(line));
  if (!search.hasLineInfo) return `no DWARF was found, so ${name} is not known (see objscope dso)`;
  if (search.files.length === 0) return `no source file's path ends in ${path}`;
  return `no code for ${name}${
    search.nextLine === null ? "" : `; the next line with code is ${search.nextLine}`
  }`;
}

function isThreadLocal({ type, section }: ElfSymbol): boolean {
  return type === "TLS" && section !== "UND";
}

/** Only thread-locals are demangled, since a large library has too many other names. */
function symbolsNamed({ elf, debugElf }: Dso, name: string): ElfSymbol[] {
  return [elf?.dynamicSymbols(), debugElf?.symbols()].flatMap((table) => table ?? []).filter((each) =>
    each.name === name
      ? each.type !== "FILE"
      : each.type === "TLS" && `::${demangle(each.name)}`.endsWith(`::${name}`)
  );
}

/** Explains a name that nm lists but that has no address here: an import, a thread-local or a constant. */
function whyNoAddress(dso: Dso, name: string): string | undefined {
  const [symbol] = symbolsNamed(dso, name);
  if (symbol?.section === "UND") return `${name} is only imported here; another binary defines it`;
  if (symbol?.type === "TLS") {
    return `${name} is thread-local, so each thread has it at another address (try objscope print --thread ID '&${name}')`;
  }
  return symbol?.section === "ABS" ? `${name} is a constant, not an address` : undefined;
}

function rowOf(match: Match): (bigint | number | string | null)[] {
  const { address, end, size, fileOffset, name, dso } = match;
  const [type, shown] = "line" in match
    ? ["line", `${match.file}:${match.line}${name === null ? "" : ` in ${name}`}`]
    : [match.type, match.version ? `${name}@${match.version}` : name];
  return [address, end, size, fileOffset, type, shown, dso];
}

/** An IFUNC's own address is its resolver's, which is rarely what a probe is after. */
function rowsOf(match: Match): ReturnType<typeof rowOf>[] {
  if (!("implementation" in match)) return [rowOf(match)];
  const { implementation, name } = match;
  if (implementation) return [rowOf(match), rowOf(implementation).with(4, "in use")];
  tell(`${name} is an IFUNC, and the implementation in use cannot be read or is not chosen yet`);
  return [rowOf(match)];
}

export const command = defineCommand({
  summary: "Find the address ranges and file offsets of symbols and source lines",
  operands: ["NAME..."],
  details:
    "A NAME may be mangled, demangled or abbreviated, have an @VERSION, or be a glob. PATH:LINE finds the code of " +
    "that line in each file whose path ends in PATH. DSO!NAME looks in one binary. " +
    "Every match is listed. The exit status is 1 when a name " +
    "has none.",
  flags: { ...TARGET_FLAGS, ...JSON_FLAG },
  examples: [
    "objscope lookup -e ./server main 'parse_*'",
    "objscope lookup -e ./server http.c:88",
    "objscope lookup --pid 4121 'libc.so.6!malloc'",
  ],
  async run(flags, names) {
    const target = await openTarget(flags);
    const results = names.map((text) => withoutOwnName(target, text))
      .map((name) => ({ name, matches: find(target, name) }));
    const matches = results.flatMap((result) => result.matches);
    if (flags.json) matches.forEach(printJsonLine);
    else if (matches.length > 0) {
      print(
        formatTable(["ADDRESS", "END", "SIZE", "OFFSET", "TYPE", "NAME", "DSO"], matches.flatMap(rowsOf)),
      );
    }
    const missing = results.filter((result) => result.matches.length === 0);
    for (const { name } of missing) {
      tell(
        isSpace(target)
          ? `${target.name}: ${whyMissingIn(target, name)}`
          : `${target.path}: ${whyMissing(target, name)}`,
      );
    }
    tellWarnings(target.warnings);
    return missing.length > 0 ? 1 : 0;
  },
});
