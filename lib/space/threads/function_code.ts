import type { Instruction } from "../../disasm/instruction.ts";
import { withColdParts } from "../../dso/code/selection.ts";
import { linkAddressIn } from "../regions.ts";
import { type Space, stateOf } from "../space.ts";

/** The instructions of the function at a run-time address. Unlike `disassemble`, it seeks a cold part in one binary only. */
export function functionCode(space: Space, address: bigint): Instruction[] {
  const { region } = stateOf(space).find(address);
  if (!region) return [];
  const { image: { dso }, bias } = region;
  const { symbol, bounds } = dso.symbolize(linkAddressIn(region, address), { symbolsOnly: true });
  const parts = symbol ? withColdParts(dso, [symbol]) : bounds ? [bounds] : [];
  return parts.flatMap(({ address: start, end }) =>
    space.disassemble({ start: start + bias, end: end + bias })
  );
}
