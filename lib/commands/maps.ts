import { ObjscopeError } from "../bytes/error.ts";
import type { Dso } from "../dso/mod.ts";
import { formatTable } from "../render/table.ts";
import type { Mapping } from "../space/mod.ts";
import { defineCommand, JSON_FLAG } from "./cli/command.ts";
import { print, printJson, tellWarnings } from "./cli/output.ts";
import { isSpace, openTarget, TARGET_FLAGS } from "./cli/target.ts";

/** A binary on its own has the mappings that its segments ask for. */
function segmentMappings(dso: Dso): Mapping[] {
  const { path, buildId, type, trust } = dso;
  const segments = (dso.elf ?? dso.debugElf)?.segments().filter((segment) => segment.type === "LOAD");
  if (!segments?.length) throw new ObjscopeError("not-found", "it has no loadable segments", { path });
  const symbolFile = dso.debugSearch().symbolFile ?? path;
  return segments.map(({ address, memorySize, flags, fileOffset }) => ({
    start: address,
    end: address + BigInt(memorySize),
    permissions: [..."rwx"].map((letter) => flags.includes(letter.toUpperCase()) ? letter : "-").join(""),
    fileOffset,
    path,
    bias: 0n,
    buildId,
    type,
    symbolFile,
    trust,
  }));
}

export const command = defineCommand({
  summary: "List the mappings of a process, core or kernel, with build id, source of symbols and trust",
  operands: [],
  details: "SYMBOLS is the kind of source that names come from. `objscope dso` shows the search behind it.",
  flags: { ...TARGET_FLAGS, ...JSON_FLAG },
  examples: ["objscope maps --pid 4121", "objscope maps --core core.4121 --json", "objscope maps --kernel"],
  async run(flags) {
    const target = await openTarget(flags);
    const mappings = isSpace(target) ? target.mappings() : segmentMappings(target);
    if (flags.json) printJson({ mappings });
    else {
      const rows = mappings.map(
        ({ start, end, permissions, fileOffset, buildId, type, trust, path, symbolFile }) => {
          const source = symbolFile && !path.includes(symbolFile) ? `  (symbols: ${symbolFile})` : "";
          return [start, end, permissions, fileOffset, buildId, type, trust, (path + source).trim()];
        },
      );
      print(formatTable(["START", "END", "MODE", "OFFSET", "BUILD ID", "SYMBOLS", "TRUST", "PATH"], rows));
    }
    tellWarnings(target.warnings);
  },
});
