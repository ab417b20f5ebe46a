// Writes the executable with `deno compile`: `deno task compile [FILE]`.
import { decodeText } from "../lib/bytes/text.ts";
import { execute, outputPath, ROOT, writeApi } from "./build.ts";

// An executable has one set of V8 flags. Those of `symbolize` come close to the best for the other commands too.
const v8Flags = decodeText(
  execute(["sh", "-c", '. bin/arguments.sh; printf %s "$v8_flags"', "-", "symbolize"]),
);

Deno.mkdirSync(`${ROOT}/dist`, { recursive: true });
writeApi(`${ROOT}/dist/api.json`);
execute([
  Deno.execPath(),
  "compile",
  "--allow-all",
  `--v8-flags=${v8Flags}`,
  // Without these two, all of node_modules is embedded, and npm's Deno with it.
  "--node-modules-dir=none",
  "--exclude-unused-npm",
  "--include=dist/api.json",
  `--output=${outputPath()}`,
  "main.ts",
], "inherit");
