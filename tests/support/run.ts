import assert from "node:assert/strict";

export const ROOT = new URL("../..", import.meta.url).pathname.replace(/\/$/, "");

/** The command line that starts objscope: the sources, or the executable that OBJSCOPE_BIN names. */
export const OBJSCOPE = Deno.env.get("OBJSCOPE_BIN") ? [Deno.env.get("OBJSCOPE_BIN")] : [
  Deno.execPath(),
  "run",
  "-A",
  "--no-check",
  "--quiet",
  "--config",
  `${ROOT}/deno.json`,
  `${ROOT}/main.ts`,
];

export function fixture(path) {
  return `${ROOT}/testdata/${path}`;
}

/** Runs a program to its end. Options: `input` (text or bytes), `cwd`, `env`. */
export async function run([program, ...args], { input, cwd, env } = {}) {
  const child = new Deno.Command(program, {
    args,
    cwd,
    env: { DEBUGINFOD_URLS: "", LC_ALL: "C", NO_COLOR: "1", ...env },
    stdin: input === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  // A program may end without reading all of its input.
  const feeding = input === undefined || new Blob([input]).stream().pipeTo(child.stdin).catch(() => {});
  const [{ code, stdout, stderr }] = await Promise.all([child.output(), feeding]);
  const decoder = new TextDecoder();
  return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr), bytes: stdout };
}

/** The standard output of a program that must succeed. */
export async function output(command, options) {
  const result = await run(command, options);
  assert.equal(result.code, 0, `${command.join(" ")}\n${result.stderr}`);
  return result.stdout;
}

export function objscope(args, options) {
  return run([...OBJSCOPE, ...args], options);
}

export function objscopeOutput(args, options) {
  return output([...OBJSCOPE, ...args], options);
}

/** `using directory = temporaryDirectory()` removes `directory.path` at the end of the block. */
export function temporaryDirectory() {
  const path = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "objscope-test-" }));
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}
