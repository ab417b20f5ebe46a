// The programs and maps that are in the kernel.
import { printable } from "../../bytes/text.ts";
import type { BpfLinkInfo, BpfMapInfo, BpfProgramInfo, BpfProgramMatch } from "../../open/bpf/kernel.ts";
import { formatTable } from "../table.ts";

/** A program, and what else was asked about it. */
export interface ProgramRecord extends BpfProgramInfo {
  readonly links?: readonly BpfLinkInfo[];
  readonly maps?: readonly BpfMapInfo[];
  readonly match?: BpfProgramMatch | null;
}

const MATCHES = {
  "identical": "the same instructions",
  "same-source": "the same source lines, but other instructions",
  "name-only": "only the name is the same",
} as const;

export function formatPrograms(programs: readonly ProgramRecord[]): string {
  const hasRuns = programs.some(({ runCount }) => runCount > 0);
  const hasMatches = programs.some(({ match }) => match !== undefined);
  const headings = [
    "ID",
    "TYPE",
    "NAME",
    "TAG",
    "INSTRUCTIONS",
    ...hasRuns ? ["RUNS", "NS/RUN"] : [],
    "MAPS",
    "LINKS",
  ];
  const rows = programs.map((program) => {
    const { id, type, name, tag, instructionCount, runCount, mapIds, links = [], match } = program;
    return [
      ...[id, type, name, tag, instructionCount, ...hasRuns ? [runCount, meanTime(program)] : []],
      ...[mapIds.join(","), [...new Set(links.map(({ type }) => type))].join(",")],
      ...hasMatches ? [match ? `${match.program} (${match.match})` : ""] : [],
    ];
  });
  return formatTable([...headings, ...hasMatches ? ["IN THE OBJECT"] : []], rows);
}

function meanTime({ runCount, runNanoseconds }: BpfProgramInfo): number {
  return runCount && Math.round(runNanoseconds / runCount);
}

export function formatProgram(program: ProgramRecord): string {
  const { id, name, type, tag, loadedAt, uid, instructionCount, jitBytes, memoryBytes, runCount } = program;
  const { instructionsProcessed, recursionMisses, links, maps = [], match } = program;
  const runs = runCount > 0
    ? `${runCount}, of ${meanTime(program)} ns each`
    : "none counted (the kernel counts while kernel.bpf_stats_enabled is 1)";
  const facts = [
    ["tag", tag],
    [
      "loaded",
      `${loadedAt} by user ${uid}${program.isGplCompatible ? ", under a GPL-compatible licence" : ""}`,
    ],
    [
      "code",
      `${instructionCount} instructions, ${jitBytes ? `${jitBytes} bytes of machine code` : "interpreted"}`,
    ],
    ["memory", `${memoryBytes} bytes`],
    ...instructionsProcessed ? [["verifier", `processed ${instructionsProcessed} instructions`]] : [],
    ["runs", runs + (recursionMisses > 0 ? `; ${recursionMisses} skipped for recursion` : "")],
    ...match === undefined ? [] : [["object", matchText(match)]],
    ...links?.length === 0 ? [["links", "none"]] : (links ?? []).map((link) => ["link", linkText(link)]),
  ];
  const lines = facts.map(([label, text]) => `  ${label.padEnd(10)}${printable(text)}\n`).join("");
  return `program ${id} ${printable(name)} (${type})\n${lines}${
    maps.length > 0 ? `\n${formatMaps(maps)}` : ""
  }`;
}

function matchText(match: BpfProgramMatch | null): string {
  return match
    ? `${match.program} of ${match.object}: ${MATCHES[match.match]}`
    : "none of its programs is this one";
}

function linkText({ id, type, details }: BpfLinkInfo): string {
  return [id, type, ...Object.entries(details).map(([name, value]) => `${name}=${value}`)].join(" ");
}

export function formatMaps(maps: readonly BpfMapInfo[]): string {
  const rows = maps.map((
    { id, type, name, keySize, valueSize, maxEntries, memoryBytes, isFrozen },
  ) => [id, type, name, keySize, valueSize, maxEntries, memoryBytes, isFrozen ? "frozen" : ""]);
  return formatTable(["MAP", "TYPE", "NAME", "KEY", "VALUE", "MAX_ENTRIES", "MEMORY", ""], rows);
}
