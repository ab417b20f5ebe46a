import { openProfile } from "../../../lib/open/profile.ts";
import { fixture, OBJSCOPE, objscope, output, temporaryDirectory } from "../../support/run.ts";
import { HANG_SECONDS } from "../../support/wait.ts";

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
    /** Resolves once the program has printed its line. `release` lets a `held` spin go on. */
    async start([program, ...args]) {
      const child = new Deno.Command(program, {
        ...options,
        args,
        stdin: "piped",
        stdout: "piped",
        stderr: "piped",
      }).spawn();
      const reader = child.stdout.getReader();
      await reader.read();
      await reader.cancel();
      const messages = new Response(child.stderr).text();
      let released;
      const release = () => released ??= child.stdin.close();
      const ended = async () => {
        await release();
        return { code: (await child.status).code, stderr: await messages };
      };
      return { child, release, ended };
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

/** The CPU time that the one child of a process has used so far, in milliseconds. */
export function childMilliseconds(parent) {
  const pid = Deno.readTextFileSync(`/proc/${parent}/task/${parent}/children`).trim();
  // After the name come utime and stime as the 12th and 13th fields, in hundredths of a second.
  const fields = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ").at(-1).split(" ");
  return 10 * (Number(fields[11]) + Number(fields[12]));
}

/** A shell function. `spin_until_cached PROGRAM MS` burns only once the recorder has its copy of the program. */
export const SPIN_UNTIL_CACHED = `spin_until_cached() {
  for try in $(seq ${HANG_SECONDS * 10}); do
    find cache -name elf -exec cmp -s {} "$1" \\; -print 2>/dev/null | grep -q . && break
    sleep 0.1
  done | "$1" "$2" 0 held
}`;
