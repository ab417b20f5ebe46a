// Writes the program that both executables run. All its modules are in one file, from which loader.ts takes
// each on first use.
import manifest from "../../package.json" with { type: "json" };
import { concatBytes } from "../../lib/bytes/source.ts";
import { decodeText, encodeText } from "../../lib/bytes/text.ts";
import { ENGINE_FILES } from "../../lib/host/engines.ts";
import { execute, ROOT } from "../build.ts";
import { deferImports } from "./defer_imports.ts";

const LOADER = "scripts/program/loader.ts";

const bundle = (...args: string[]) => execute([Deno.execPath(), "bundle", "--quiet", ...args]);
const isEngine = (name: string) => Object.values(ENGINE_FILES).some((path) => path.startsWith(`${name}/`));
const packageFile = (name: string) => `${name.replace(/^@/, "").replace("/", "-")}.js`;

/** Writes each source file as JavaScript, with its imports left as they are. */
function transpileSources(outdir: string): void {
  const found = execute(["find", "lib", "repl", "-name", "*.ts", "!", "-path", "lib/viewer/views/*"]);
  bundle(
    "--inline-imports=false",
    "--outdir",
    outdir,
    "main.ts",
    LOADER,
    ...decodeText(found).trim().split("\n"),
  );
}

/** Writes each package that has JavaScript for us as one file. */
function bundlePackages(outdir: string): void {
  // The entries must lie where node_modules can be found.
  const entries = Deno.makeTempDirSync({ dir: ROOT, prefix: ".build." });
  try {
    const names = Object.keys(manifest.dependencies).filter((name) => name !== "deno" && !isEngine(name));
    for (const name of names) {
      Deno.writeTextFileSync(`${entries}/${packageFile(name)}`, `export * from "${name}";`);
    }
    const paths = names.map((name) => `${entries}/${packageFile(name)}`);
    bundle("--config", `${ROOT}/deno.json`, "--outdir", outdir, ...paths);
  } finally {
    Deno.removeSync(entries, { recursive: true });
  }
}

function resolve(specifier: string, parent: string): string {
  if (specifier.startsWith("node:")) return specifier;
  if (!specifier.startsWith(".")) return packageFile(specifier);
  return new URL(specifier, `file:///${parent}`).pathname.slice(1).replace(/\.ts$/, ".js");
}

/** The modules that `entries` lead to, with the entries first. */
function linkModules(folder: string, entries: readonly string[]) {
  const names = [...entries];
  const modules = [];
  for (const name of names) {
    const indexOf = (specifier: string) => {
      const target = resolve(specifier, name);
      return names.includes(target) ? names.indexOf(target) : names.push(target) - 1;
    };
    const { code, exportedNames } = name.startsWith("node:")
      ? { code: `() => (m => ({ __proto__: m, default: m }))(process.getBuiltinModule("${name}"))` }
      : name.endsWith(".json")
      ? { code: `() => ({ default: ${Deno.readTextFileSync(`${ROOT}/${name}`)} })` }
      : deferImports(Deno.readTextFileSync(`${folder}/${name}`), indexOf);
    modules.push({ bytes: encodeText(`// ${name}\n${code}\n`), exportedNames: exportedNames ?? [] });
  }
  return modules;
}

/** Writes main.js, the files that it needs, and imports.json, which gives scripts the same library. */
export function writeProgram(folder: string): void {
  const scratch = Deno.makeTempDirSync();
  try {
    transpileSources(scratch);
    bundlePackages(scratch);
    const modules = linkModules(scratch, ["main.js", "lib/mod.js"]);
    const starts = [0];
    for (const { bytes } of modules) starts.push(starts.at(-1)! + bytes.length);
    const loader = Deno.readTextFileSync(`${scratch}/${LOADER.replace(/ts$/, "js")}`);
    const files = {
      "main.js": `import { load } from "./loader.js";\nload(0);\n`,
      "loader.js": `${loader}export const load = createLoader(${JSON.stringify(starts)});\n`,
      "library.js": `import { load } from "./loader.js";
export const { ${modules[1].exportedNames.join(", ")} } = load(1);\n`,
      "imports.json": JSON.stringify({ imports: { objscope: "./library.js" } }),
    };
    Deno.mkdirSync(folder, { recursive: true });
    Deno.writeFileSync(`${folder}/modules.txt`, concatBytes(modules.map(({ bytes }) => bytes)));
    for (const [name, text] of Object.entries(files)) Deno.writeTextFileSync(`${folder}/${name}`, text);
  } finally {
    Deno.removeSync(scratch, { recursive: true });
  }
}
