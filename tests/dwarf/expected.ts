import { fixture } from "../support/run.ts";

export const built = (name) => fixture(`dwarf/built/${name}`);

/** The fixtures for which llvm-symbolizer's answers were recorded. */
export const RECORDED = [...Deno.readDirSync(built(""))].map(({ name }) => name)
  .filter((name) => name.endsWith(".frames")).map((name) => name.replace(/\.frames$/, "")).sort();

/** llvm-symbolizer's frames for each byte of a fixture's code, up to the last at which they change. */
export function recordedFrames(name) {
  const changes = Deno.readTextFileSync(built(`${name}.frames`)).trim().split("\n").map((line) => ({
    address: BigInt(line.split(":")[0]),
    frames: [...line.matchAll(/(\S+) at (\S+):(\d+):(\d+)/g)].map(([, name, file, line, column]) => ({
      function: name === "??" ? null : name,
      file: file === "??" ? null : file,
      line: Number(line) || null,
      column: Number(column) || null,
    })),
  }));
  return changes.flatMap(({ address, frames }, index) => {
    const length = Number((changes[index + 1]?.address ?? address + 1n) - address);
    return Array.from({ length }, (_, offset) => ({ address: address + BigInt(offset), frames }));
  });
}

/** A location's frames as LLVM gives them: the outermost is named by its symbol, and there is always one. */
export function framesLikeLlvm({ symbol, frames }) {
  const all = frames.length > 0 ? [...frames] : [{ function: null, file: null, line: null, column: null }];
  return all.with(-1, { ...all.at(-1), function: symbol?.rawName ?? all.at(-1).function });
}

/** The first address in the fixture whose innermost frame is this function's. */
export function addressIn(name, functionName) {
  return recordedFrames(name).find(({ frames }) => frames[0].function === functionName).address;
}
