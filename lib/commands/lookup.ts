import type { LineMatch, SymbolMatch } from "../dso/mod.ts";
import { formatTable } from "../render/table.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { print, printJsonLine, tell, tellWarnings } from "./cli/output.ts";
import { openTarget, type Target, TARGET_FLAGS } from "./cli/target.ts";

/** `path:line`. A C++ name has no digits after a single colon. */
const SOURCE_LINE = /^(.*[^:]):([1-9]\d{0,8})$/s;

function find(target: Target, name: string): (SymbolMatch | LineMatch)[] {
  const [, path, line] = SOURCE_LINE.exec(name) ?? [];
  return path ? target.findLine(path, Number(line)) : target.findSymbols(name);
}

function whyMissing(target: Target, name: string): string {
  const [, path, line] = SOURCE_LINE.exec(name) ?? [];
  const { explanation } = target.debugSearch();
  if (!path) return `no symbol named ${name}${explanation ? `; ${explanation}` : ""}`;
  const search = target.files.lines?.findLine(path, Number(line));
  if (!search) return `no DWARF was found, so ${name} is not known (see objscope dso)`;
  if (search.files.length === 0) return `no source file's path ends in ${path}`;
  return `no code for ${name}${
    search.nextLine === null ? "" : `; the next line with code is ${search.nextLine}`
  }`;
}

function rowOf(match: SymbolMatch | LineMatch): (bigint | number | string | null)[] {
  const { address, end, size, fileOffset, name, dso } = match;
  const [type, shown] = "line" in match
    ? ["line", `${match.file}:${match.line}${name === null ? "" : ` in ${name}`}`]
    : [match.type, match.version ? `${name}@${match.version}` : name];
  return [address, end, size, fileOffset, type, shown, dso];
}

export const command = defineCommand({
  summary: "Find the address ranges and file offsets of symbols and source lines",
  operands: ["NAME..."],
  details:
    "A NAME may be mangled or demangled, have an @VERSION, or be a glob. PATH:LINE finds the code of " +
    "that line in each file whose path ends in PATH. Every match is listed. The exit status is 1 when a name " +
    "has none.",
  flags: { ...TARGET_FLAGS, ...JSON_FLAG },
  examples: ["objscope lookup -e ./server main 'parse_*'", "objscope lookup -e ./server http.c:88"],
  async run(flags, names) {
    const target = await openTarget(flags);
    const results = names.map((name) => ({ name, matches: find(target, name) }));
    const matches = results.flatMap((result) => result.matches);
    if (flags.json) matches.forEach(printJsonLine);
    else if (matches.length > 0) {
      print(formatTable(["ADDRESS", "END", "SIZE", "OFFSET", "TYPE", "NAME", "DSO"], matches.map(rowOf)));
    }
    const missing = results.filter((result) => result.matches.length === 0);
    for (const { name } of missing) tell(`${target.path}: ${whyMissing(target, name)}`);
    tellWarnings(target.warnings);
    return missing.length > 0 ? 1 : 0;
  },
});
