import { ObjscopeError } from "../../bytes/error.ts";
import { openDso } from "../../dso/mod.ts";
import { diffSize, measureSize } from "../../open/size.ts";
import { formatSizeDiff, formatSizes } from "../../render/size.ts";
import type { SizeDiff, SizeKey } from "../../size/mod.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { flush, print, printJson, tell, tellWarnings } from "../cli/output.ts";
import { DEBUG_FILE_FLAGS, debugFileOptions, fetchMissing } from "../cli/search_flags.ts";

const UNITS: Readonly<Record<string, number>> = { "": 1, "k": 2 ** 10, "m": 2 ** 20, "g": 2 ** 30 };

/** The growth in bytes that `--fail-over` allows a total of a given size. */
function allowanceOf(text: string): (oldSize: number) => number {
  const [, digits, percent, unit] =
    /^(\d+\.?\d*|\.\d+) ?(?:(%)|([kmg]?)(?:i?b)?)$/.exec(text.toLowerCase()) ?? [];
  if (!digits) {
    throw new ObjscopeError("usage", `--fail-over takes a share or a size, such as 2% or 64K, not "${text}"`);
  }
  return (oldSize) => Number(digits) * (percent ? oldSize / 100 : UNITS[unit]);
}

function excesses(diff: SizeDiff, allowance: (oldSize: number) => number): string[] {
  const totals = [["the file", diff.change, diff.oldTotal], [
    "its memory",
    diff.memoryChange,
    diff.oldMemoryTotal,
  ]] as const;
  return totals.filter(([, change, old]) => change > allowance(old)).map(([what, change, old]) =>
    `${what} grew by ${change} bytes (${(100 * change / old).toFixed(1)}%)`
  );
}

export const command = defineCommand({
  summary: "Show where a file's bytes go, in the file and in memory, or what grew",
  operands: ["FILE"],
  flags: {
    by: {
      help:
        "Group by section (the default), symbol, unit, template or member; several nest, as in unit,symbol",
      value: "KEY",
      repeats: true,
    },
    diff: { help: "Show what changed since this older build", value: "OLD" },
    failOver: {
      help: "With --diff, exit 1 if the file or its memory grew by more, such as 2% or 64K",
      value: "LIMIT",
    },
    limit: {
      help: "The most rows at each level; 0 for all (default: 20; JSON always has all)",
      value: "N",
      short: "n",
    },
    ...DEBUG_FILE_FLAGS,
    ...JSON_FLAG,
  },
  details:
    "FILE is an ELF file or a static library. Every byte is counted once, so the rows add up to the file. " +
    "Bytes that belong to no symbol or unit are listed by their section, in brackets.",
  examples: [
    "objscope size ./server --by template",
    "objscope size libfoo.a --by member,symbol",
    "objscope size new/server --diff old/server --by symbol --fail-over 2%",
  ],
  async run(flags, [path]) {
    if (!/^\d+$/.test(flags.limit ?? "0")) {
      throw new ObjscopeError("usage", `--limit takes a whole number, not "${flags.limit}"`);
    }
    if (flags.failOver !== undefined && flags.diff === undefined) {
      throw new ObjscopeError("usage", "--fail-over needs a baseline: give --diff OLD");
    }
    const allowance = flags.failOver === undefined ? undefined : allowanceOf(flags.failOver);
    const limit = Number(flags.limit ?? 20) || Infinity;
    const by = flags.by.length > 0 ? flags.by.join(",").split(",") as SizeKey[] : undefined;
    const options = { ...debugFileOptions(flags), by };
    if (flags.debuginfod) {
      await fetchMissing([path, flags.diff ?? []].flat().map((each) => openDso(each, options)));
    }
    if (flags.diff === undefined) {
      const report = measureSize(path, options);
      if (flags.json) printJson(report);
      else print(formatSizes(report, limit));
      return tellWarnings(report.warnings.map((text) => `${path}: ${text}`));
    }
    const diff = diffSize(flags.diff, path, options);
    if (flags.json) printJson(diff);
    else print(formatSizeDiff(diff, limit));
    flush();
    tellWarnings(diff.warnings);
    const grown = allowance ? excesses(diff, allowance) : [];
    if (grown.length > 0) tell(`${path}: ${grown.join(", and ")}, which is over ${flags.failOver}`);
    return grown.length > 0 ? 1 : 0;
  },
});
