import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { ObjscopeError } from "../../lib/bytes/error.ts";
import { filesUnder } from "../../lib/host/folder.ts";
import { mutate } from "./mutate.ts";

/**
 * Each file under targets/ exports `seeds()`, a list of `{ bytes, regions? }` in which regions are the
 * `{ offset, size }` of the structures worth changing, and `walk(bytes, seed)`, which reads all there is.
 */
const TARGETS = new Map(
  filesUnder(`${import.meta.dirname}/targets`, /\.ts$/).map((path) => [basename(path, ".ts"), path]),
);
export const TARGET_NAMES = [...TARGETS.keys()].sort();

/** Runs cases `first` to `first + count`, and returns those that threw anything but an ObjscopeError. */
export async function fuzz(name, first, count, beforeCase = (_caseNumber) => {}) {
  const { seeds, walk } = await import(pathToFileURL(TARGETS.get(name)).href);
  const inputs = await seeds();
  // A seed that is refused unchanged would make every case pass.
  for (const seed of inputs) walk(seed.bytes, seed);
  const faults = [];
  for (let caseNumber = first; caseNumber < first + count; caseNumber++) {
    const seed = inputs[caseNumber % inputs.length];
    const regions = (seed.regions ?? [{ offset: 0, size: seed.bytes.length }]).filter(({ size }) => size > 0);
    const bytes = mutate(seed.bytes, regions, caseNumber);
    beforeCase(caseNumber);
    try {
      walk(bytes, seed);
    } catch (error) {
      if (!(error instanceof ObjscopeError)) faults.push({ caseNumber, bytes, error });
    }
  }
  return faults;
}
