// Writes dist/library, which the npm package exports: Deno refuses to run TypeScript below node_modules.
// `deno task pack` runs this. As a `prepack` script it would break `npm install -g` from git.
import { declarationsText } from "../repl/api/declarations.ts";
import { extractApi } from "../repl/api/extract.ts";
import { execute, ROOT, writeEngines } from "./build.ts";

const folder = `${ROOT}/dist/library`;
execute(["rm", "-rf", folder]);
execute([Deno.execPath(), "bundle", "--quiet", "--code-splitting", "--outdir", folder, "lib/mod.ts"]);
Deno.writeTextFileSync(`${folder}/mod.d.ts`, declarationsText(extractApi(ROOT)));
writeEngines(folder);
