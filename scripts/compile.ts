// Writes the executable with `deno compile`: `deno task compile [FILE]`.
import { execute, outputPath, ROOT, writeApi, writeEngines } from "./build.ts";
import { writeLicenses } from "./licenses.ts";
import { writeProgram } from "./program/program.ts";

// An executable has one set of flags, for short commands and long scripts alike.
const V8_FLAGS = /^v8_flags=(.+)$/m.exec(Deno.readTextFileSync(`${ROOT}/bin/arguments.sh`))![1];

const folder = `${ROOT}/dist/program`;
writeProgram(folder);
writeApi(`${folder}/api.json`);
const included = [
  `${folder}/library.js`,
  `${folder}/modules.txt`,
  `${folder}/api.json`,
  ...writeEngines(folder),
  writeLicenses(folder),
];
execute([
  Deno.execPath(),
  "compile",
  "--allow-all",
  // Otherwise the executable loads bytecode from a predictable file in /tmp, whoever owns it, also under sudo.
  "--no-code-cache",
  `--v8-flags=${V8_FLAGS}`,
  // The program holds its packages. Without these, all of node_modules is embedded, and npm's Deno with it.
  "--no-config",
  "--node-modules-dir=none",
  "--exclude-unused-npm",
  `--import-map=${folder}/imports.json`,
  ...included.map((path) => `--include=${path}`),
  `--output=${outputPath()}`,
  `${folder}/main.js`,
], "inherit");
