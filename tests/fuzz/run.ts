// The long run: `deno task fuzz [CASES_PER_TARGET [TARGET|all [FIRST_CASE]]]`.
// Cases run in a worker, so that this thread can name one that hangs or takes too much memory.
import { fuzz, TARGET_NAMES } from "./fuzz.ts";

const CASE_SECONDS = 5;
const MEMORY_BYTES = 1.5 * 2 ** 30;

async function work({ data: { name, first, count, current } }) {
  const faults = await fuzz(name, first, count, (caseNumber) => Atomics.store(current, 0, caseNumber));
  self.postMessage(faults.map(({ caseNumber, error }) => ({ caseNumber, stack: error.stack })));
}

function watch(name, current) {
  let last = -1;
  let since = 0;
  return setInterval(() => {
    const caseNumber = Atomics.load(current, 0);
    if (caseNumber !== last || caseNumber < 0) [last, since] = [caseNumber, Date.now()];
    const isSlow = Date.now() - since > CASE_SECONDS * 1000;
    if (!isSlow && Deno.memoryUsage().rss < MEMORY_BYTES) return;
    console.log(`${name}: case ${caseNumber} takes too much ${isSlow ? "time" : "memory"}`);
    Deno.exit(1);
  }, 100);
}

async function supervise(count = "100000", target = "all", first = "0") {
  for (const name of target === "all" ? TARGET_NAMES : [target]) {
    const current = new Int32Array(new SharedArrayBuffer(4)).fill(-1);
    const worker = new Worker(import.meta.url, { type: "module" });
    const start = Date.now();
    const timer = watch(name, current);
    worker.postMessage({ name, first: Number(first), count: Number(count), current });
    const { data: faults } = await new Promise((resolve) => worker.onmessage = resolve);
    clearInterval(timer);
    worker.terminate();
    console.log(
      `${name}: ${count} cases, ${faults.length} faults, ${Math.round((Date.now() - start) / 1000)} s`,
    );
    for (const [first, ...alike] of Map.groupBy(faults, ({ stack }) => stack.split("\n")[1]).values()) {
      console.log(
        `case ${first.caseNumber} and ${alike.length} like it: ${first.stack.split("\n", 5).join("\n")}`,
      );
    }
    if (faults.length > 0) Deno.exitCode = 1;
  }
}

if ("WorkerGlobalScope" in globalThis) self.onmessage = work;
else await supervise(...Deno.args);
