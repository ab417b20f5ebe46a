import { fixture, output } from "../../support/run.ts";

export const needs = ["perf", "gcc"];

const SAMPLES = 1_000_000;
const NANOSECONDS_PER_SAMPLE = 20_000;

/** The same records `times` over, each copy later than the last: more samples, and no more distinct stacks. */
function repeatRecording(from, to, times) {
  const bytes = Deno.readFileSync(from);
  const view = new DataView(bytes.buffer);
  const amount = (at) => Number(view.getBigUint64(at, true));
  const [start, size] = [amount(40), amount(48)];
  const add = (at, value) => view.setBigUint64(at, view.getBigUint64(at, true) + BigInt(value), true);
  const features =
    [...bytes.subarray(72, 104)].map((byte) => byte.toString(2)).join("").replaceAll("0", "").length;
  for (let index = 0; index < features; index++) add(start + size + 16 * index, (times - 1) * size);
  add(48, (times - 1) * size);
  Deno.writeFileSync(to, bytes.subarray(0, start));
  for (let copy = 0; copy < times; copy++) {
    Deno.writeFileSync(to, bytes.subarray(start, start + size), { append: true });
    for (let at = start; at < start + size; at += view.getUint16(at + 6, true)) {
      const type = view.getUint32(at, true);
      // A sample has its time after its address and thread; the kernel's other records end with it.
      if (type < 64) add(type === 9 ? at + 24 : at + view.getUint16(at + 6, true) - 8, 1e12);
    }
  }
  Deno.writeFileSync(to, bytes.subarray(start + size), { append: true });
}

export default async function ({ compare, measure, objscope, scratch }) {
  const place = {
    cwd: scratch,
    env: { HOME: scratch, DENO_DIR: Deno.env.get("DENO_DIR") ?? `${scratch}/deno` },
  };
  const build = (name, flag) =>
    output(["gcc", "-O2", "-g", flag, fixture("profile/call_tree.c"), "-o", name], place);
  const record = (name, program, paths, ...flags) => {
    const seconds = 1.02 * SAMPLES * NANOSECONDS_PER_SAMPLE / 1e9;
    const common = `record -q --no-bpf-event -e cpu-clock -c ${NANOSECONDS_PER_SAMPLE} -o ${name}`.split(" ");
    return output(["perf", ...common, ...flags, program, `${seconds}`, `${paths}`], place);
  };
  await build("framed", "-fno-omit-frame-pointer");
  for (const [paths, stacks] of [[200, "11,000"], [20_000, "270,000"]]) {
    await record("perf.data", "./framed", paths, "-g");
    await compare({
      name: `report, 1,000,000 samples in about ${stacks} stacks`,
      ours: ["report"],
      peer: "perf report -i perf.data --stdio --no-children -g none".split(" "),
      targets: { cpu: 1, megabytes: 300 },
      ...place,
    });
    await compare({
      name: `report as folded stacks, 1,000,000 samples in about ${stacks} stacks`,
      ours: ["report", "--format", "folded"],
      peer: "perf script -i perf.data".split(" "),
      targets: { cpu: 0.6, megabytes: 300 },
      runs: 1,
      ...place,
    });
  }
  repeatRecording(`${scratch}/perf.data`, `${scratch}/ten.data`, 10);
  for (const format of ["text", "folded"]) {
    await compare({
      name: `report as ${
        format === "text" ? "text" : "folded stacks"
      }, ten copies of the 270,000-stack recording`,
      ours: ["report", "--format", format, "ten.data"],
      peer: () => measure([...objscope, "report", "--format", format], place),
      peerName: "one copy",
      targets: { cpu: 10, megabytes: 300 },
      runs: 1,
      ...place,
    });
  }
  Deno.removeSync(`${scratch}/ten.data`);
  await build("frameless", "-fomit-frame-pointer");
  await record("perf.data", "./frameless", 20_000, "--call-graph", "dwarf,1024", "-m", "4096");
  await compare({
    name: "report as folded stacks, unwinding 1,000,000 dwarf samples",
    ours: ["report", "--format", "folded"],
    peer: "perf script -i perf.data --no-inline".split(" "),
    targets: { cpu: 1, megabytes: 300 },
    runs: 1,
    ...place,
  });
}
