import { formatTable } from "../render/table.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { print, printJsonLine, tell, tellWarnings } from "./cli/output.ts";
import { openTarget, TARGET_FLAGS } from "./cli/target.ts";

export const command = defineCommand({
  summary: "Find the address range and file offset of symbols",
  operands: ["NAME..."],
  details: "A NAME may be mangled or demangled, have an @VERSION, or be a glob. Every match is listed. " +
    "The exit status is 1 when a name has none.",
  flags: { ...TARGET_FLAGS, ...JSON_FLAG },
  examples: ["objscope lookup -e ./server main 'parse_*'"],
  async run(flags, names) {
    const target = await openTarget(flags);
    const results = names.map((name) => ({ name, matches: target.findSymbols(name) }));
    const matches = results.flatMap((result) => result.matches);
    if (flags.json) matches.forEach(printJsonLine);
    else if (matches.length > 0) {
      const rows = matches.map((
        { address, end, size, fileOffset, type, name, version, dso },
      ) => [address, end, size, fileOffset, type, version ? `${name}@${version}` : name, dso]);
      print(formatTable(["ADDRESS", "END", "SIZE", "OFFSET", "TYPE", "NAME", "DSO"], rows));
    }
    const missing = results.filter((result) => result.matches.length === 0);
    const { explanation } = target.debugSearch();
    for (const { name } of missing) {
      tell(`${target.path}: no symbol named ${name}${explanation ? `; ${explanation}` : ""}`);
    }
    tellWarnings(target.warnings);
    return missing.length > 0 ? 1 : 0;
  },
});
