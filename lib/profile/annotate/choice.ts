// Which functions to annotate: those that a name fits, or the hottest.
import { parseHex } from "../../bytes/address.ts";
import type { SampleTable } from "../model/sample_table.ts";
import type { Routine } from "../model/sites.ts";
import { functionsNamed, notSampled } from "../reports/named_frames.ts";
import type { EventTotal } from "../reports/report.ts";

/** The routines that are in some stack, by their own share of the first event, then of the next. */
export function routinesByHeat(
  table: SampleTable,
  events: readonly EventTotal[],
  eventPositions: readonly number[],
): Routine[] {
  const { stacks, stackIds, routines } = table;
  const heat = new Map<Routine, Float64Array>();
  const heatOf = (node: number) =>
    heat.getOrInsertComputed(routines[stacks.stepOf(node)], () => new Float64Array(events.length));
  const isUsed = new Uint8Array(stacks.size);
  for (let row = 0; row < table.size; row++) {
    const event = eventPositions[table.contextIds[row]];
    heatOf(stackIds[row])[event] += events[event].period ? table.weights[row] : table.counts[row];
    isUsed[stackIds[row]] = 1;
  }
  for (let node = stacks.size - 1; node > 0; node--) {
    if (!isUsed[node]) continue;
    heatOf(node);
    isUsed[stacks.parentOf(node)] = 1;
  }
  return [...heat].sort(([, a], [, b]) => {
    const event = a.findIndex((own, index) => own !== b[index]);
    return event < 0 ? 0 : b[event] - a[event];
  }).map(([routine]) => routine);
}

export function isFunction({ symbol, bounds, binary }: Routine): boolean {
  return binary !== undefined && Boolean(symbol ?? bounds);
}

/** Why some of `routines` are no known function, as a clause; empty if all are. */
export function whyUnnamed(routines: readonly Routine[]): string {
  const { frame, miss } = routines.find((routine) => !isFunction(routine)) ?? {};
  return miss ? `code in ${frame!.dso} has no name: ${miss.explanation}` : "";
}

/** Those of `routines` that a name fits, in the same order. A link address stands for the function that holds it. */
export function routinesNamed(
  routines: Routine[],
  typed: string,
  path: string,
): Routine[] {
  const functions = routines.filter(isFunction);
  const found = functionsNamed(functions, typed, path);
  if (found.length > 0) return found;
  const address = parseHex(typed.replace(/^fn@/, "")) ?? -1n;
  const holders = functions.filter(({ symbol, bounds }) => {
    const own = (symbol ?? bounds)!;
    return /\d/.test(typed) && address >= own.address && address < own.end;
  });
  if (holders.length > 0) return holders;
  // A wild return address has no name either, but it hides no function.
  const nameless = routines.find(({ binary, symbol }) => binary && !symbol);
  const hint = nameless ? `some functions of ${nameless.frame.dso} have no name (see objscope why)` : "";
  throw notSampled(
    typed,
    functions.map(({ frame }) => frame.name),
    path,
    whyUnnamed(routines.filter(({ binary }) => binary)) || hint,
  );
}
