import type { UnwindStop } from "../../unwind/unwind.ts";
import type { Routine } from "./sites.ts";

/** Every sample is kept up to this many. After that, about this many more each time the count grows e-fold. */
const EXACT_SAMPLES = 512;

export interface SurveyedStack {
  /** Innermost first. */
  readonly routines: readonly Routine[];
  readonly hasCallers: boolean;
  readonly stop: UnwindStop | undefined;
  /** How many samples it stands for. */
  readonly samples: number;
}

/**
 * A few thousand stacks, taken at even steps from all that one pass reads. They show the state of the whole
 * recording's stacks at next to no cost, whatever the pass itself keeps.
 */
export class StackSurvey {
  readonly stacks: SurveyedStack[] = [];
  readonly lost = { records: 0, samples: 0 };
  samples = 0;
  isComplete = false;
  /** The samples that `stacks` stand for. It runs ahead of `samples` by less than a step. */
  #covered = 0;

  /** `filter` is the text of the pass's filter. */
  constructor(readonly filter: string) {}

  /** Counts equal samples, unless the survey wants their stack. Then it returns false, and `add` must follow. */
  skips(count: number): boolean {
    if (this.samples + count > this.#covered) return false;
    this.samples += count;
    return true;
  }

  add(stack: Omit<SurveyedStack, "samples">, count: number): void {
    const step = Math.floor(this.samples / EXACT_SAMPLES) || 1;
    const samples = Math.ceil(((this.samples += count) - this.#covered) / step) * step;
    this.#covered += samples;
    this.stacks.push({ ...stack, samples });
  }
}
