import { concatBytes } from "../../../lib/bytes/source.ts";
import { CONTEXT_USER, perfBuilder } from "../../recording/builders.ts";
import { seededRandom } from "../../support/random.ts";
import { callTreeIn } from "../call_tree.ts";

export const needs = ["perf", "gcc"];

const DEPTH = 100;
const FUNCTIONS = 1000;
const CODE = 0x100000;

/** Writes stacks of JIT functions. Each shares all but its `fresh` innermost frames, on average, with the last. */
export function writeDeepRecording(root, samples, fresh) {
  const perf = perfBuilder();
  const map = Array.from(
    { length: FUNCTIONS },
    (_, index) => `${(CODE + 64 * index).toString(16)} 40 f${index}\n`,
  );
  Deno.mkdirSync(`${root}/tmp`, { recursive: true });
  Deno.writeTextFileSync(`${root}/tmp/perf-7.map`, map.join(""));
  const path = `${root}/deep.data`;
  Deno.writeFileSync(path, perf.pipe([perf.mmap(7, 1, "//anon", CODE, 64 * FUNCTIONS)]));
  const sample = perf.sample(7, 0, [CONTEXT_USER, ...Array(DEPTH).fill(CODE + 8)]);
  const words = new Uint32Array(sample.buffer);
  const [ip, time, chain] = [2, 6, words.length - 2 * DEPTH];
  const random = seededRandom(1);
  for (let done = 0; done < samples;) {
    const batch = Array.from({ length: 1000 }, () => {
      for (let frame = Math.min(DEPTH - 1, random(2 * fresh - 1)); frame >= 0; frame--) {
        words[chain + 2 * frame] = CODE + 64 * random(FUNCTIONS) + 8;
      }
      [words[ip], words[time]] = [words[chain], 1000 + done++];
      return sample.slice();
    });
    Deno.writeFileSync(path, concatBytes([...batch, perf.round]), { append: true });
  }
}

export default async function ({ compare, measure, objscope, scratch }) {
  const { place, record } = await callTreeIn(scratch);
  await record("run.data", "-F", "999", "-g", "./framed", "0.3", "200");
  await compare({
    name: "report, merging 1,000 recordings of 300 samples",
    ours: ["report", ...Array(1000).fill("run.data")],
    peer: () => measure([...objscope, "report", "run.data"], place),
    peerName: "one",
    targets: { cpu: null, memory: null },
    runs: 1,
    ...place,
  });

  writeDeepRecording(scratch, 2_700_000, 20);
  const deep = ["report", "deep.data", "--root", "."];
  await compare({
    name: "folded stacks, 2,700,000 distinct stacks of 100 frames, in 54,000,000 nodes",
    ours: [...deep, "--format", "folded"],
    peer: () => measure([...objscope, ...deep], place),
    peerName: "report",
    targets: { cpu: null, megabytes: 1000 },
    runs: 1,
    ...place,
  });
  await compare({
    name: "the page, 2,700,000 distinct stacks of 100 frames, in 54,000,000 nodes",
    ours: [...deep, "-o", "deep.html"],
    peer: () => measure([...objscope, ...deep], place),
    peerName: "report",
    targets: { cpu: null, megabytes: 1000 },
    runs: 1,
    ...place,
  });
}
