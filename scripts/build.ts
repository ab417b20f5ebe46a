// What the two builds share.
import { ENGINE_FILES, readEngine } from "../lib/host/engines.ts";
import { extractApi } from "../repl/api/extract.ts";

export const ROOT = Deno.realPathSync(`${import.meta.dirname}/..`);

/** The file to write: the first argument, or dist/objscope. */
export function outputPath(): string {
  const [given = `${ROOT}/dist/objscope`] = Deno.args;
  const path = given.startsWith("/") ? given : `${Deno.env.get("INIT_CWD") ?? Deno.cwd()}/${given}`;
  Deno.mkdirSync(path.slice(0, path.lastIndexOf("/") + 1), { recursive: true });
  return path;
}

/** Runs a program in the checkout, and returns its standard output. */
export function execute([program, ...args]: string[], stdout: "piped" | "inherit" = "piped"): Uint8Array {
  // Without the variable, macOS's tar adds a file of attributes beside each file.
  const env = { COPYFILE_DISABLE: "1" };
  const result = new Deno.Command(program, { args, cwd: ROOT, env, stdout, stderr: "inherit" }).outputSync();
  if (!result.success) throw new Error(`${program} ${args[0]} failed with status ${result.code}`);
  return stdout === "piped" ? result.stdout : new Uint8Array();
}

/** An executable has no sources to read doc comments from, so it carries what `help` and `init` need. */
export function writeApi(path: string): void {
  Deno.writeTextFileSync(path, JSON.stringify(extractApi(ROOT)));
}

/** Copies the disassembly engines to where `readEngine` looks for them, and returns their paths. */
export function writeEngines(folder: string): string[] {
  return (Object.keys(ENGINE_FILES) as (keyof typeof ENGINE_FILES)[]).map((name) => {
    Deno.writeFileSync(`${folder}/${name}`, readEngine(name));
    return `${folder}/${name}`;
  });
}
