import { jitdumpBuilder, perfBuilder } from "../../recording/builders.ts";

export const needs = [];

const CODE = 0x70000;

/** Copies of a record, which `change` makes distinct. The builders are too slow to make this many. */
function copiesOf(record, count, change) {
  const bytes = new Uint8Array(record.length * count);
  for (let index = 0; index < count; index++) {
    bytes.set(record, index * record.length);
    change(new DataView(bytes.buffer, index * record.length), index);
  }
  return bytes;
}

/** A runtime that puts one function after another at the same address, with one sample in each. */
function writeRecording(folder, pid, count) {
  const [perf, dump] = [perfBuilder({ monotonic: true }), jitdumpBuilder()];
  const [LOAD_TIME, LOAD_NAME, SAMPLE_TIME] = [8, 56, 24];
  const loads = copiesOf(dump.load(0, 1, "name", CODE, 16), count, (view, index) => {
    view.setUint32(LOAD_TIME, 10 + 2 * index, true);
    [...index.toString(36).padStart(4, "0")].forEach((digit, at) =>
      view.setUint8(LOAD_NAME + at, digit.charCodeAt(0))
    );
  });
  const samples = copiesOf(
    perf.sample(pid, 0, [CODE + 4]),
    count,
    (view, index) => view.setUint32(SAMPLE_TIME, 11 + 2 * index, true),
  );
  const maps = [
    perf.mmap(pid, 1, `/jit-${pid}.dump`, 0x60000, 0x1000),
    perf.mmap(pid, 1, "//anon", CODE, 0x1000),
  ];
  Deno.writeFileSync(`${folder}/jit-${pid}.dump`, dump.file(loads));
  Deno.writeFileSync(`${folder}/${pid}.data`, perf.file([maps, samples]));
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
    peerName: "a tenth of the input",
    targets: { cpu: 10 },
    runs: 3,
  });
}
