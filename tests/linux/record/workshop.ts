import { openProfile } from "../../../lib/open/profile.ts";
import { fixture, OBJSCOPE, objscope, output, temporaryDirectory } from "../../support/run.ts";

/** A folder with spin.c built in it, and a build-id cache of its own. */
export async function workshop(...compilerFlags) {
  const directory = temporaryDirectory();
  const { path } = directory;
  const options = { cwd: path, env: { PERF_BUILDID_DIR: `${path}/cache`, NO_COLOR: "1" } };
  const build = (name, ...flags) =>
    output(["gcc", "-O0", "-pthread", ...flags, fixture("record/spin.c"), "-o", `${path}/${name}`]);
  await build("spin", ...compilerFlags);
  const profile = (name = "perf.data") => openProfile(`${path}/${name}`, { buildIdCache: `${path}/cache` });
  return {
    ...directory,
    options,
    build,
    profile,
    record: (...args) => objscope(["record", ...args], options),
    /** Samples by the name of their innermost function. */
    counts: (name) => Object.fromEntries(profile(name).report().rows.map((row) => [row.symbol, row.samples])),
    /** Resolves once the program has printed its line. */
    async start([program, ...args]) {
      const child = new Deno.Command(program, { ...options, args, stdout: "piped", stderr: "piped" }).spawn();
      const reader = child.stdout.getReader();
      await reader.read();
      await reader.cancel();
      const messages = new Response(child.stderr).text();
      return { child, ended: async () => ({ code: (await child.status).code, stderr: await messages }) };
    },
    startRecord(...args) {
      return this.start([...OBJSCOPE, "record", ...args]);
    },
  };
}

/** The names of the functions on the stacks, each followed by that of its caller: `burn<in_main`. */
export function callsIn(profile) {
  const stacks = profile.samples().map(({ stack }) => stack.map((frame) => frame.symbol?.name));
  return new Set(
    stacks.flatMap((names) => names.slice(1).map((caller, index) => `${names[index]}<${caller}`)),
  );
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
