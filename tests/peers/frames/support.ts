import assert from "node:assert/strict";
import { builtinType } from "../../../lib/ctype/builtin.ts";
import { cellsOfValues } from "../../../lib/value/cell.ts";
import { output, ROOT } from "../../support/run.ts";

export function gdb(commands, ...files) {
  const settings = ["set auto-load off", "set debuginfod enabled off", "set backtrace past-main"];
  return output([
    "gdb",
    "-nx",
    "-batch",
    ...settings.flatMap((each) => ["-iex", each]),
    ...commands.flatMap((each) => ["-ex", each]),
    ...files,
  ]);
}

export const PRINT_VARIABLES = `source ${ROOT}/tests/peers/frames/variables.py`;

/** Compares a thread with what variables.py printed. Returns gdb's number of scalars, and those that differ or are missing. */
export function compareVariables(thread, printed) {
  const stack = thread.stack();
  const result = { count: 0, different: [], missing: [] };
  JSON.parse(printed.match(/^\[\{"address.*/m)[0]).forEach(({ address, functions }, number) => {
    assert.equal(stack[number].address, BigInt(address));
    // gdb leaves out an inlined call whose first instruction the innermost frame stands at.
    const skipped = Math.max(0, stack[number].frames.length - functions.length);
    const unmatched = stack[number].variables();
    functions.forEach((variables, depth) => {
      for (const { name, isArgument, isConstant, scalars } of variables) {
        const position = unmatched.findIndex((each) =>
          each.name === name && each.depth === depth + skipped && (each.kind === "argument") === isArgument
        );
        // gdb lists a function's enumerators among its variables.
        if (position < 0 && isConstant) continue;
        const cell = position < 0 ? undefined : cellsOfValues.get(unmatched.splice(position, 1)[0].value);
        for (const [offset, width, bits] of scalars) {
          const part = cell?.part(builtinType("uint64_t", cell.type.origin), offset, width);
          const place = `frame ${number}.${depth}, ${name}, bit ${offset}`;
          result.count++;
          if (!part || part.absence) result.missing.push(`${place}: ${part?.absence}`);
          else if (part.integer() !== BigInt(bits)) {
            result.different.push(`${place}: ${part.integer()}, not ${bits}`);
          }
        }
      }
    });
  });
  return result;
}
