// Recordings of a program with a wide call tree, for the cases that time profiles.
import { fixture, output } from "../support/run.ts";

const SAMPLES = 1_000_000;
const NANOSECONDS_PER_SAMPLE = 20_000;

/** Builds the program in `scratch`, as ./framed and ./frameless. `place` holds the options for running there. */
export async function callTreeIn(scratch) {
  const place = {
    cwd: scratch,
    env: { HOME: scratch, DENO_DIR: Deno.env.get("DENO_DIR") ?? `${scratch}/deno` },
  };
  for (const [name, flag] of [["framed", "-fno-omit-frame-pointer"], ["frameless", "-fomit-frame-pointer"]]) {
    await output(["gcc", "-O2", "-g", flag, fixture("profile/call_tree.c"), "-o", name], place);
  }
  const record = (name, ...rest) =>
    output(["perf", ..."record -q --no-bpf-event -e cpu-clock -o".split(" "), name, ...rest], place);
  const seconds = 1.02 * SAMPLES * NANOSECONDS_PER_SAMPLE / 1e9;
  const recordMillion = (name, program, paths, ...flags) =>
    record(name, "-c", `${NANOSECONDS_PER_SAMPLE}`, ...flags, program, `${seconds}`, `${paths}`);
  return { place, record, recordMillion };
}
