// Writes the executable with `deno compile`: `deno task compile [FILE]`.
import { execute, outputPath, ROOT, writeApi } from "./build.ts";

Deno.mkdirSync(`${ROOT}/dist`, { recursive: true });
writeApi(`${ROOT}/dist/api.json`);
execute([
  Deno.execPath(),
  "compile",
  "--allow-all",
  // Without these two, all of node_modules is embedded, and npm's Deno with it.
  "--node-modules-dir=none",
  "--exclude-unused-npm",
  "--include=dist/api.json",
  `--output=${outputPath()}`,
  "main.ts",
], "inherit");
