import type { BpfCode } from "../../../bpf/code/code.ts";
import { objectOf, slotsOf } from "../../../bpf/internals.ts";
import { instructionText } from "../../../bpf/isa/text.ts";
import type { BpfProgram } from "../../../bpf/program.ts";
import { itemAtOrBefore } from "../../../bpf/read/ranges.ts";
import type { BpfLineCost } from "./line_costs.ts";
import { type BpfCallSite, type BpfSourcePlace, callSites, sourcePlace } from "./source_places.ts";
import { readStatistics } from "./verifier_log.ts";

/** What the running kernel made of one program. */
export interface BpfVerifierVerdict {
  readonly program: string;
  readonly section: string;
  readonly type: string | null;
  /** `unloadable`: it did not get as far as the verifier, say for want of a kfunc or of its program type. */
  readonly verdict: "accepted" | "rejected" | "unloadable";
  /** With its subprograms. */
  readonly instructionCount: number;
  /** The verifier's work, which it ends at a million instructions. Null where the log does not tell. */
  readonly instructionsProcessed: number | null;
  readonly states: number | null;
  readonly peakStates: number | null;
  /** The bytes of stack that the verifier found in use, summed over the program's functions. */
  readonly stackDepth: number | null;
  /** The time that the verifier took, by its own clock. Logging makes it longer. */
  readonly microseconds: number | null;
  /** Null when it was accepted. */
  readonly reason: string | null;
  /** The instruction at fault, numbered as in the log. */
  readonly instruction: {
    readonly index: number;
    readonly text: string;
    readonly function: string;
  } | null;
  /** That instruction's source line. Null without `-g`. */
  readonly source: {
    readonly file: string;
    readonly line: number;
    readonly column: number;
    readonly text: string;
  } | null;
  /** If that line was inlined: the calls that lead to it, innermost first. Empty without DWARF. */
  readonly callSites: readonly BpfCallSite[];
  /** For a rejection over references that are never released: where each was taken. */
  readonly leaks: readonly {
    readonly instruction: number;
    readonly source: BpfSourcePlace | null;
    readonly callSites: readonly BpfCallSite[];
  }[];
  /** With the option `costs`: the verifier's work on each source line, the costliest first. */
  readonly costs?: readonly BpfLineCost[];
  /** The verifier's whole log. */
  readonly log: string;
}

export function verdictOf(
  { program, code, type }: { program: BpfProgram; code: BpfCode; type: string | null },
  verdict: BpfVerifierVerdict["verdict"],
  log: string,
  fault?: { readonly reason: string; readonly instruction?: number; readonly leaks?: readonly number[] },
): BpfVerifierVerdict {
  const index = fault?.instruction ?? -1;
  const isInCode = (at: number) => at >= 0 && at < code.instructionCount;
  const isPlaced = isInCode(index);
  const placeOf = (at: number) => ({
    source: sourcePlace(code, at),
    callSites: callSites(objectOf(program), code, at),
  });
  return {
    ...{ program: program.name, section: program.section, type, verdict },
    instructionCount: code.instructionCount,
    ...readStatistics(log),
    reason: fault?.reason ?? null,
    instruction: isPlaced ? describeInstruction(code, index) : null,
    ...isPlaced ? placeOf(index) : { source: null, callSites: [] },
    leaks: fault?.leaks?.filter(isInCode).map((instruction) => ({ instruction, ...placeOf(instruction) })) ??
      [],
    log,
  };
}

function describeInstruction(code: BpfCode, index: number): BpfVerifierVerdict["instruction"] {
  return {
    index,
    text: instructionText(slotsOf(code), index),
    function: itemAtOrBefore(code.functions(), (each) => each.instruction, index)!.name,
  };
}

/** A failure in one line. */
export function describeFailure(
  { program, verdict, reason, source, instruction, callSites, leaks }: BpfVerifierVerdict,
): string {
  const at = (word: string, where?: BpfSourcePlace | null) =>
    where ? `${word} ${where.file}:${where.line}` : "";
  const place = at(" at", source) + at(", inlined at", callSites.at(-1));
  const taken = leaks.map((leak) => at("; the reference was taken at", leak.callSites.at(-1) ?? leak.source));
  const step = instruction ? ` (instruction ${instruction.index}: ${instruction.text})` : "";
  const outcome = verdict === "rejected" ? "was rejected" : "cannot be loaded";
  return `program ${program} ${outcome}${place}${step}: ${reason!.replaceAll("\n", "; ")}${taken.join("")}`;
}
