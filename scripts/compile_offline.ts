// Writes a self-contained executable from the running Deno: `deno task compile:offline [FILE]`.
import { createHash } from "node:crypto";
import { SHORTHANDS } from "../lib/commands/cli/dispatch.ts";
import { ROUTES } from "../lib/commands/routes.ts";
import { concatBytes } from "../lib/bytes/source.ts";
import { decodeText, encodeText } from "../lib/bytes/text.ts";
import { writeFileAtomically } from "../lib/host/atomic_file.ts";
import { execute, outputPath, ROOT, writeApi, writeEngines } from "./build.ts";

interface Archive {
  /** The one folder in it, named for its content. */
  readonly name: string;
  readonly bytes: Uint8Array;
}

const bundle = (...args: string[]) => execute([Deno.execPath(), "bundle", "--quiet", ...args]);
const entryName = (command: string) => command.replace(" ", "-");

/** Bundles each of the library's commands by itself, so that it loads few files and only what it uses. */
function bundleCommands(scratch: string, outdir: string): void {
  for (const name of Object.keys(ROUTES)) {
    const from = (file: string) => JSON.stringify(`${ROOT}/lib/commands/${file}.ts`);
    const entry = `${scratch}/${entryName(name)}.ts`;
    Deno.writeTextFileSync(
      entry,
      `import { dispatch } from ${from("cli/dispatch")};
      import { runToExit } from ${from("cli/exit")};
      import { command } from ${from(moduleOfRoute(name))};
      runToExit(() => dispatch({ "${name}": async () => ({ command }) }, Deno.args));`,
    );
    bundle("--code-splitting", "--config", `${ROOT}/deno.json`, "--outdir", outdir, entry);
  }
  deferImports(outdir);
}

/** The file that a route imports, from lib/commands and without its ending. */
function moduleOfRoute(name: string): string {
  return /import\("\.\/(.+)\.ts"\)/.exec(String(ROUTES[name]))![1];
}

/** Before it starts, Deno reads every module that a literal `import()` names, whether or not it is used. */
function deferImports(folder: string): void {
  for (const { name, isFile } of Deno.readDirSync(folder)) {
    if (!isFile) continue;
    const code = Deno.readTextFileSync(`${folder}/${name}`);
    Deno.writeTextFileSync(
      `${folder}/${name}`,
      code.replace(/\bimport\(("\.\/[\w-]+\.js")\)/g, "import(String($1))"),
    );
  }
}

function programArchive(scratch: string): Archive {
  const folder = `${scratch}/program`;
  // Built together, so that a script's "objscope" and the prompt share one instance of the library.
  bundle("--code-splitting", "--outdir", folder, "main.ts", "lib/mod.ts");
  deferImports(folder);
  writeApi(`${folder}/api.json`);
  writeEngines(folder);
  bundleCommands(scratch, `${folder}/commands`);
  Deno.writeTextFileSync(`${folder}/imports.json`, JSON.stringify({ imports: { objscope: "./lib/mod.js" } }));
  const content = execute(["sh", "-c", 'cd "$0" && find . -type f | sort | xargs cat', folder]);
  const name = `program-${createHash("sha256").update(content).digest("hex").slice(0, 16)}`;
  Deno.renameSync(folder, `${scratch}/${name}`);
  return { name, bytes: execute(["tar", "-czf", "-", "-C", scratch, name]) };
}

/** Compressing Deno takes most of a build, so the result is kept. */
function runtimeArchive(scratch: string): Archive {
  const name = `deno-${Deno.version.deno}-${Deno.build.target}`;
  const kept = `${ROOT}/node_modules/.cache/${name}.tar.gz`;
  try {
    return { name, bytes: Deno.readFileSync(kept) };
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
  Deno.mkdirSync(`${scratch}/${name}`);
  Deno.copyFileSync(Deno.execPath(), `${scratch}/${name}/deno`);
  const bytes = execute(["tar", "-czf", "-", "-C", scratch, name]);
  Deno.mkdirSync(`${ROOT}/node_modules/.cache`, { recursive: true });
  writeFileAtomically(kept, bytes);
  return { name, bytes };
}

/** A bundle and those that it imports, at once or later. */
function bundlesOf(folder: string, entry: string): string[] {
  const names = new Set([entry]);
  for (const name of names) {
    const code = Deno.readTextFileSync(`${folder}/${name}`);
    for (const [, next] of code.matchAll(/(?:from |import |import\(String\()"\.\/([\w-]+\.js)"/g)) {
      names.add(next);
    }
  }
  return [...names];
}

/** Shell cases that set each command's entry, and the files of `folder` that must be there for it. */
function routeCases(folder: string): string {
  const shared = execute(["sh", "-c", 'cd "$0" && find * -type f -size +0 ! -path "commands/*"', folder]);
  const cases = Object.keys(ROUTES).map((name) => {
    const shorthands = Object.keys(SHORTHANDS).filter((each) =>
      SHORTHANDS[each].slice(0, 2).join(" ") === name
    );
    const patterns = [name, ...shorthands].map((each) => each.includes(" ") ? `"${each}"` : `"${each} "*`);
    const files = bundlesOf(`${folder}/commands`, `${entryName(name)}.js`).map((file) => `commands/${file}`);
    return `${patterns.join(" | ")}) entry=commands/${entryName(name)} files="imports.json ${
      files.join(" ")
    }" ;;`;
  });
  return [...cases, `*) entry=main files="${decodeText(shared).trim().replaceAll("\n", " ")}" ;;`].join("\n");
}

function header(scratch: string, runtime: Archive, program: Archive): Uint8Array {
  const template = Deno.readTextFileSync(`${ROOT}/scripts/offline_header.sh`)
    .replace(/#@(\w+\.sh)/g, (_, name) => Deno.readTextFileSync(`${ROOT}/bin/${name}`))
    .replace("#@routes", () => routeCases(`${scratch}/${program.name}`))
    .replaceAll("@RUNTIME@", runtime.name)
    .replaceAll("@PROGRAM@", program.name);
  // Padded, so that the header's length does not depend on the numbers in it.
  const range = (start: number, { bytes }: Archive) => `${start + 1} ${bytes.length}`.padEnd(20);
  const withRanges = (start: number) =>
    encodeText(
      template.replace("@RUNTIME_RANGE@", range(start, runtime))
        .replace("@PROGRAM_RANGE@", range(start + runtime.bytes.length, program)),
    );
  return withRanges(withRanges(0).length);
}

const output = outputPath();
const scratch = Deno.makeTempDirSync({ dir: ROOT, prefix: ".build." });
try {
  const program = programArchive(scratch);
  const runtime = runtimeArchive(scratch);
  writeFileAtomically(
    output,
    concatBytes([header(scratch, runtime, program), runtime.bytes, program.bytes]),
    0o777,
  );
  console.error(`Wrote ${output}`);
} finally {
  Deno.removeSync(scratch, { recursive: true });
}
