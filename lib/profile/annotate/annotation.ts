import type { Syntax } from "../../disasm/instruction.ts";
import type { ListedInstruction } from "../../dso/code/listing.ts";
import type { Trust } from "../../dso/location.ts";
import type { SourceFiles, SourceState } from "../../dso/sources/source_files.ts";
import type { StackFilter } from "../model/stack_filter.ts";
import type { EventTotal } from "../reports/report.ts";

/** Options of a profile's `annotate`. */
export interface AnnotateOptions extends StackFilter {
  /** The most functions to annotate, the hottest first; 0 for all. The default is all that fit a name, or else 1. */
  readonly limit?: number;
  /** `att` by default. */
  readonly syntax?: Syntax;
  /** Where to find source files, from `openSources()`. By default they are looked for as recorded. */
  readonly sources?: SourceFiles;
}

/** What one event counted at an instruction, line, loop or function. */
export interface EventCost {
  /** The samples taken there, and the sum of their periods. */
  readonly samples: number;
  readonly period: number;
  /** From 0 to 100: the share of the function's own period or, for a function, of the event's. */
  readonly percent: number;
  /** The samples taken in the functions that it calls. They are known only if stacks were recorded. */
  readonly belowSamples: number;
  readonly belowPeriod: number;
  /** Their share of the function's period with all that it calls or, for a function, of the event's. */
  readonly belowPercent: number;
}

/** What all events counted in one place. */
export interface AnnotatedCost {
  /** The samples of all events that were taken there. */
  readonly samples: number;
  /** One for each of the annotation's `events`, in the same order. */
  readonly costs: readonly EventCost[];
}

/** An instruction at its link address, with its samples. */
export interface AnnotatedInstruction extends ListedInstruction, AnnotatedCost {
  /** The mnemonic, the operands and the name of the target. */
  readonly text: string;
  /** How many loops it is in. */
  readonly loopDepth: number;
  /** The variable or field that it reads or writes, such as `order->cents`. Null if that is not known. */
  readonly field: string | null;
}

/** A source line with the samples of its instructions. Inlined code counts for its own line, not the call's. */
export interface AnnotatedLine extends AnnotatedCost {
  readonly file: string;
  readonly line: number;
  /** Null if the file is missing or is known to have changed. */
  readonly text: string | null;
  readonly state: SourceState;
}

/** A loop, with the samples of all its instructions, those of inner loops included. */
export interface AnnotatedLoop extends AnnotatedCost {
  /** The instruction at which each round starts. */
  readonly address: bigint;
  /** 1 for an outermost loop. */
  readonly depth: number;
  readonly instructionCount: number;
}

/** One function with its `.cold` part. */
export interface AnnotatedFunction extends AnnotatedCost {
  /** Its name, or `fn@0x...` if it has no symbol. */
  readonly symbol: string;
  readonly dso: string;
  readonly address: bigint;
  readonly trust: Trust;
  /** Why there are no instructions, or null. The sampled lines may still be known. */
  readonly problem: string | null;
  /** In the order of their files and numbers. */
  readonly lines: readonly AnnotatedLine[];
  readonly instructions: readonly AnnotatedInstruction[];
  readonly loops: readonly AnnotatedLoop[];
}

/** The result of a profile's `annotate`. */
export interface Annotation {
  /** The events that have samples, with their totals after the filters. */
  readonly events: readonly EventTotal[];
  /** The hottest first. */
  readonly functions: readonly AnnotatedFunction[];
  /** Source files that are missing or have changed, and hotter code that could not be annotated. */
  readonly warnings: readonly string[];
}
