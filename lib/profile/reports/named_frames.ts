import type { ObjscopeError } from "../../bytes/error.ts";
import { baseName } from "../../host/host.ts";
import { splitImageName } from "../../space/image_names.ts";
import { TypedSymbol } from "../../symbol/symbol_names.ts";
import type { SampleTable } from "../model/sample_table.ts";
import type { Routine } from "../model/sites.ts";

/** Those of `candidates` that a name fits, or an alias of their symbol. `DSO!NAME` looks in one binary. */
export function functionsNamed<T extends Pick<Routine, "frame" | "symbol">>(
  candidates: readonly T[],
  typed: string,
  path: string,
): T[] {
  const whole = candidates.some(({ frame }) => frame.name === typed);
  const { dso, name } = whole ? { dso: undefined, name: typed } : splitImageName(typed);
  const inBinary = candidates.filter(({ frame }) =>
    dso === undefined || [frame.dso, baseName(frame.dso)].includes(dso)
  );
  const aliased = inBinary.filter(({ symbol, frame }) =>
    symbol?.name === frame.name && symbol.aliases.includes(name)
  );
  if (aliased.length > 0 && !whole) return aliased;
  const byName = Map.groupBy(inBinary, ({ frame }) => frame.name);
  const names = new Set(new TypedSymbol(name).choose(byName.keys(), (each) => each, path));
  return inBinary.filter(({ frame }) => names.has(frame.name));
}

/** For each frame of the table, whether it is in some stack and is the function that the user typed. */
export function framesNamed(
  { stacks, frames, routines }: SampleTable,
  typed: string,
  path: string,
): boolean[] {
  const isUsed = new Uint8Array(frames.length);
  for (let node = 1; node < stacks.size; node++) isUsed[stacks.stepOf(node)] = 1;
  const used = frames.flatMap((frame, step) =>
    isUsed[step] ? { frame, symbol: routines[step]?.symbol, step } : []
  );
  const named = new Set(functionsNamed(used, typed, path).map(({ step }) => step));
  return frames.map((_, step) => named.has(step));
}

/** The error for a function that is on no stack. It lists those of `names` that are near, or else `otherwise`. */
export function notSampled(
  typed: string,
  names: Iterable<string>,
  path: string,
  otherwise = "",
): ObjscopeError {
  const cause = `no sample has a function named ${typed} on its stack`;
  return new TypedSymbol(splitImageName(typed).name).notFound(cause, names, path, otherwise);
}
