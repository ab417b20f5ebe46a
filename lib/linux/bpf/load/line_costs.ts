import type { BpfCode } from "../../../bpf/code/code.ts";
import { itemAtOrBefore } from "../../../bpf/read/ranges.ts";
import { sourcePlace } from "./source_places.ts";
import { countVisits } from "./verifier_log.ts";

/** The verifier's work on one source line or, in an object without `-g`, on one function. */
export interface BpfLineCost {
  readonly function: string;
  readonly file: string | null;
  readonly line: number | null;
  readonly text: string | null;
  /** How many instructions the line was compiled to, of those that the verifier reached. */
  readonly instructionCount: number;
  /** How often the verifier went through them, summed. */
  readonly instructionsProcessed: number;
}

/** From a log of level 2, the costliest line first. */
export function lineCosts(code: BpfCode, log: string): BpfLineCost[] {
  const functions = code.functions();
  const visits = [...countVisits(log)].filter(([index]) => index < code.instructionCount).map(
    ([index, count]) => {
      const { file = null, line = null, text = null } = sourcePlace(code, index) ?? {};
      const { name } = itemAtOrBefore(functions, (each) => each.instruction, index)!;
      return { place: { function: name, file, line, text }, count };
    },
  );
  const byLine = Map.groupBy(visits, ({ place }) => `${place.function} ${place.line} ${place.file}`);
  return [...byLine.values()].map((group) => ({
    ...group[0].place,
    instructionCount: group.length,
    instructionsProcessed: group.reduce((sum, { count }) => sum + count, 0),
  })).sort((a, b) => b.instructionsProcessed - a.instructionsProcessed);
}
