import assert from "node:assert/strict";

const libc = Deno.dlopen("libc.so.6", { getrusage: { parameters: ["i32", "buffer"], result: "i32" } });
const RUSAGE_CHILDREN = -1;

/** GNU time rounds CPU time to 10 ms, which is a quarter of our shortest runs. */
function childrenCpuMs() {
  const usage = new BigInt64Array(18);
  libc.symbols.getrusage(RUSAGE_CHILDREN, usage);
  return Number(usage[0] + usage[2]) * 1e3 + Number(usage[1] + usage[3]) / 1e3;
}

/** One run, with standard input from the file `input` and output discarded: CPU ms, wall ms and peak MB. */
export async function measure(command, { input = "/dev/null", cwd, env, status = 0 } = {}) {
  const script = 'input=$1; shift; exec /usr/bin/time -f "%M" "$@" <"$input" >/dev/null';
  const cpuBefore = childrenCpuMs();
  const start = performance.now();
  const result = await new Deno.Command("sh", {
    args: ["-c", script, "sh", input, ...command],
    cwd,
    env: { DEBUGINFOD_URLS: "", LC_ALL: "C", ...env },
  }).output();
  const wall = performance.now() - start;
  const messages = new TextDecoder().decode(result.stderr).trim();
  assert.equal(result.code, status, `${command.join(" ")}\n${messages}`);
  return { cpu: childrenCpuMs() - cpuBefore, wall, memory: Number(messages.split("\n").at(-1)) / 1024 };
}

/** No round starts after this long, which keeps the whole benchmark short. */
const BUDGET_MS = 4000;

/**
 * Medians over at most `runs` rounds, taking the sides in turn so that noise meets all alike. One more round
 * warms up, unless it uses up the budget: a run that long gains little from warming.
 */
export async function measureInTurn(sides, runs) {
  const samples = sides.map(() => []);
  const deadline = performance.now() + BUDGET_MS;
  for (let round = 0; round <= runs && performance.now() < deadline; round++) {
    for (const [index, side] of sides.entries()) samples[index].push(await side());
  }
  const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
  return samples.map((all) => all.length > 1 ? all.slice(1) : all).map((counted) =>
    Object.fromEntries(Object.keys(counted[0]).map((key) => [key, median(counted.map((each) => each[key]))]))
  );
}
