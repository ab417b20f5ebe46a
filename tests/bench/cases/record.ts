import { fixture, output } from "../../support/run.ts";

export const needs = ["perf", "gcc", "bash"];

/** How long a fixed piece of work takes under each recorder, by the child's own clock. Start-up is left out. */
export default async function ({ compare, objscope, scratch }) {
  const program = `${scratch}/tiny`;
  await output(["gcc", "-static", "-nostdlib", fixture("record/tiny.c"), "-o", program]);
  const work = [
    "bash",
    "-c",
    'TIMEFORMAT="%3R %3U %3S"; { time for _ in {1..10}; do "$0"; done; } 2>&1',
    program,
  ];
  const under = (recorder, flags) => async () => {
    const command = [
      ...recorder,
      "record",
      "-F",
      "4000",
      ...flags,
      "-o",
      `${scratch}/perf.data`,
      "--",
      ...work,
    ];
    const [wall, user, system] = (await output(command, { env: { PERF_BUILDID_DIR: scratch } })).split(" ")
      .map(Number);
    return { wall: 1000 * wall, cpu: 1000 * (user + system) };
  };
  for (const flags of [["-g"], ["--call-graph", "dwarf"]]) {
    await compare({
      name: `a busy child under record ${flags.join(" ")}`,
      ours: under(objscope, flags),
      peer: under(["perf"], [...flags, "--no-buildid-cache"]),
      peerName: "perf record",
      // The same as perf, within the noise of a run.
      targets: { wall: 1.05, cpu: 1.05 },
      runs: 7,
    });
  }
}
