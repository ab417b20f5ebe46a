// Writes the executable with `deno compile`: `deno task compile [FILE]`.
import { execute, outputPath, ROOT, writeApi, writeEngines } from "./build.ts";

// An executable has one set of flags, for short commands and long scripts alike.
const V8_FLAGS = /^v8_flags=(.+)$/m.exec(Deno.readTextFileSync(`${ROOT}/bin/arguments.sh`))![1];

Deno.mkdirSync(`${ROOT}/dist`, { recursive: true });
writeApi(`${ROOT}/dist/api.json`);
execute([
  Deno.execPath(),
  "compile",
  "--allow-all",
  // Otherwise the executable loads bytecode from a predictable file in /tmp, whoever owns it, also under sudo.
  "--no-code-cache",
  `--v8-flags=${V8_FLAGS}`,
  // Without these two, all of node_modules is embedded, and npm's Deno with it.
  "--node-modules-dir=none",
  "--exclude-unused-npm",
  "--include=dist/api.json",
  ...writeEngines(`${ROOT}/dist`).map((path) => `--include=${path}`),
  `--output=${outputPath()}`,
  "main.ts",
], "inherit");
