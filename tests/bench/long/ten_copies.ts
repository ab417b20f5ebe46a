import { callTreeIn } from "../call_tree.ts";

export const needs = ["perf", "gcc"];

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
  const { place, recordMillion } = await callTreeIn(scratch);
  await recordMillion("perf.data", "./framed", 20_000, "-g");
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
}
