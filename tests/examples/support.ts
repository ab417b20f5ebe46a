import { ROOT } from "../support/run.ts";

/** The arguments with which objscope runs one of the scripts in `examples/`. */
export const example = (name, ...args) => ["run", `${ROOT}/examples/${name}.ts`, ...args];

/** The lines of a printed table, with one space between columns. */
export const rowsOf = (text) => text.trimEnd().split("\n").map((line) => line.trim().split(/ +/).join(" "));
