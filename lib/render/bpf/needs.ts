import type { BpfCallChain, BpfNeeds, BpfRequirement } from "../../bpf/mod.ts";
import { type Cell, formatTable } from "../table.ts";

const MOST_USERS_SHOWN = 4;

/** The verdicts first, then the requirements and the stack. */
export function formatBpfNeeds(needs: BpfNeeds): string {
  const { requirements, stack } = needs;
  const overLimit = (bytes: number) => bytes > stack.limit ? `over the limit of ${stack.limit}` : "";
  const chainRow = ({ functions, bytes, bytesOnOlderKernels, isRecursive }: BpfCallChain): Cell[] => {
    const older = overLimit(bytesOnOlderKernels) &&
      `${overLimit(bytesOnOlderKernels)} before Linux 6.9 (${bytesOnOlderKernels})`;
    return [
      bytes,
      functions.join(" > "),
      isRecursive ? "recursive, so without bound" : overLimit(bytes) || older,
    ];
  };
  const tailCallRow = ({ functions, bytes, bytesOnOlderKernels }: BpfCallChain): Cell[] => {
    const rule = `must be under ${stack.tailCallLimit}`;
    const older = bytesOnOlderKernels >= stack.tailCallLimit
      ? `${rule} before Linux 6.9 (${bytesOnOlderKernels})`
      : "";
    return [bytes, functions.join(" > "), bytes >= stack.tailCallLimit ? `over the limit: ${rule}` : older];
  };
  const tables: [string[], Cell[][]][] = [
    [[], summaryRows(needs)],
    [["KIND", "NAME", "SINCE", "USED BY", "NOTES"], requirements.map(requirementRow)],
    [
      ["STACK", "FUNCTION", "NOTES"],
      stack.functions.map(({ name, bytes }) => [bytes, name, overLimit(bytes)]),
    ],
    [["STACK", "DEEPEST CALL CHAIN", "NOTES"], stack.chains.map(chainRow)],
    [["STACK", "CALLERS OF A TAIL CALL", "NOTES"], stack.tailCallChains.map(tailCallRow)],
  ];
  return tables.filter(([, rows]) => rows.length > 0).map(([headings, rows]) => formatTable(headings, rows))
    .join("\n");
}

function summaryRows(needs: BpfNeeds): Cell[][] {
  const { minimumKernel, license, licenseConflicts, stack } = needs;
  const required = needs.requirements.filter(({ isOptional }) => !isOptional);
  const namesSince = (version: string | null) =>
    required.filter(({ since }) => since === version).map(({ name }) => name);
  const undated = namesSince(null);
  const minimum = minimumKernel ? `${minimumKernel}, for ${namesSince(minimumKernel).join(", ")}` : "unknown";
  const deepest = stack.chains.reduce((most, { bytes }) => Math.max(most, bytes), 0);
  const belowTailCall = stack.tailCallChains.reduce((most, { bytes }) => Math.max(most, bytes), 0);
  const tailCallNote = belowTailCall >= stack.tailCallLimit
    ? `; ${belowTailCall} in the callers of a tail call, which must take under ${stack.tailCallLimit}`
    : "";
  const conflict = `not GPL-compatible, so the kernel refuses the GPL-only ${licenseConflicts.join(", ")}`;
  return [
    [
      "Minimum kernel",
      minimum + (undated.length > 0 ? `; no release is known for ${undated.join(", ")}` : ""),
    ],
    ["Instruction set", needs.instructionSet],
    ["License", (license ?? "none") + (licenseConflicts.length > 0 ? `: ${conflict}` : "")],
    [
      "Stack",
      stack.chains.some(({ isRecursive }) => isRecursive)
        ? "without bound: the calls are recursive"
        : `${deepest} of ${stack.limit} bytes${
          deepest > stack.limit ? ": over the limit" : ""
        }${tailCallNote}`,
    ],
  ];
}

function requirementRow({ kind, name, since, usedBy, isOptional, isGplOnly }: BpfRequirement): Cell[] {
  const more = usedBy.length > MOST_USERS_SHOWN ? ` and ${usedBy.length - MOST_USERS_SHOWN} more` : "";
  const notes = [isOptional && "optional", isGplOnly && "GPL only"].filter(Boolean).join(", ");
  return [kind, name, since ?? "?", usedBy.slice(0, MOST_USERS_SHOWN).join(", ") + more, notes];
}
