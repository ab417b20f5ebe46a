import type { BpfCode } from "../../../bpf/code/code.ts";
import { slotsOf } from "../../../bpf/internals.ts";
import { instructionText } from "../../../bpf/isa/text.ts";
import type { BpfProgram } from "../../../bpf/program.ts";
import { itemAtOrBefore } from "../../../bpf/read/ranges.ts";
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
  /** The verifier's whole log. */
  readonly log: string;
}

export function verdictOf(
  { program, code, type }: { program: BpfProgram; code: BpfCode; type: string | null },
  verdict: BpfVerifierVerdict["verdict"],
  log: string,
  fault?: { readonly reason: string; readonly instruction?: number },
): BpfVerifierVerdict {
  const index = fault?.instruction ?? -1;
  const isPlaced = index >= 0 && index < code.instructionCount;
  return {
    ...{ program: program.name, section: program.section, type, verdict },
    instructionCount: code.instructionCount,
    ...readStatistics(log),
    reason: fault?.reason ?? null,
    instruction: isPlaced ? describeInstruction(code, index) : null,
    source: isPlaced ? sourceOf(code, index) : null,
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

/** Code that the compiler made up has line 0, and belongs to the last real line before it. */
function sourceOf(code: BpfCode, index: number): BpfVerifierVerdict["source"] {
  let found = code.lineAt(index);
  while (found?.line === 0) found = found.instruction > 0 ? code.lineAt(found.instruction - 1) : null;
  return found && { file: found.file, line: found.line, column: found.column, text: found.text };
}

/** A failure in one line. */
export function describeFailure(
  { program, verdict, reason, source, instruction }: BpfVerifierVerdict,
): string {
  const place = source ? ` at ${source.file}:${source.line}` : "";
  const step = instruction ? ` (instruction ${instruction.index}: ${instruction.text})` : "";
  const outcome = verdict === "rejected" ? "was rejected" : "cannot be loaded";
  return `program ${program} ${outcome}${place}${step}: ${reason!.replaceAll("\n", "; ")}`;
}
