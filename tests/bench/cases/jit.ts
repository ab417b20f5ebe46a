import { jitdumpBuilder, perfBuilder } from "../../recording/builders.ts";

export const needs = [];

const CODE = 0x70000;

/** A runtime that puts one function after another at the same address, with one sample in each. */
function writeRecording(folder, pid, count) {
  const [perf, dump] = [perfBuilder({ monotonic: true }), jitdumpBuilder()];
  const each = (make) => Array.from({ length: count }, (_, index) => make(10 + 2 * index, index));
  Deno.writeFileSync(
    `${folder}/jit-${pid}.dump`,
    dump.file(each((time, index) => dump.load(time, index, `f${index}`, CODE, 16))),
  );
  const maps = [
    perf.mmap(pid, 1, `/jit-${pid}.dump`, 0x60000, 0x1000),
    perf.mmap(pid, 1, "//anon", CODE, 0x1000),
  ];
  Deno.writeFileSync(
    `${folder}/${pid}.data`,
    perf.file([maps, each((time) => perf.sample(pid, time + 1, [CODE + 4]))]),
  );
}

export default async function ({ compare, measure, objscope, scratch }) {
  writeRecording(scratch, 1, 15_000);
  writeRecording(scratch, 2, 150_000);
  const report = (pid) => () =>
    measure([...objscope, "report", `${pid}.data`, "--root", "."], { cwd: scratch });
  await compare({
    name: "report, 150,000 JIT functions at one address",
    ours: report(2),
    peer: report(1),
    peerName: "a tenth",
    targets: { cpu: 10 },
    runs: 3,
  });
}
