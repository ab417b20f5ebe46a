// Measures how often `report --fail-over 10%` is wrong, on real runs. Each comparison draws its runs from a pool.
import { openProfile } from "../../../lib/open/profile.ts";
import { toPprof } from "../../../lib/render/mod.ts";
import { seededRandom } from "../../support/random.ts";
import { fixture, output } from "../../support/run.ts";

export const needs = ["gcc"];

const COMPARISONS = 100;
const POOL = 20;
/** The work of each phase. In the last, one function is 20% slower while the total stays the same. */
const PROGRAMS = {
  "unchanged": [90, 150, 60],
  "20% slower throughout": [108, 180, 72],
  "20% slower in one function": [70, 180, 50],
};

export default async function ({ objscope, scratch }) {
  const place = { cwd: scratch, env: { HOME: scratch } };
  await output(["gcc", "-O2", fixture("profile/three_phases.c"), "-o", "phases"], place);
  const programs = Object.entries({ baseline: PROGRAMS.unchanged, ...PROGRAMS });
  for (let run = 0; run < POOL; run++) {
    for (const [name, work] of programs) {
      await output([
        ...objscope,
        "record",
        "-F",
        "4000",
        "-o",
        `${name}-${run}.data`,
        "--",
        "./phases",
        ...work.map(String),
      ], place);
    }
  }
  const random = seededRandom(1);
  // A pprof export has the same samples and periods, and spares each comparison the reading of kallsyms.
  const exports = new Map();
  const exportOf = (path) => exports.getOrInsertComputed(path, () => toPprof(openProfile(path).stacks()));
  const draw = (name, count) => {
    const runs = new Set();
    while (runs.size < count) runs.add(`${scratch}/${name}-${random(POOL)}.data`);
    return openProfile([...runs].map(exportOf));
  };
  for (const [runs, baselines] of [[1, 1], [1, 3], [3, 3]]) {
    for (const name of Object.keys(PROGRAMS)) {
      const failed = Array.from({ length: COMPARISONS }, () =>
        draw(name, runs).diff(draw("baseline", baselines), { failOver: 10 }))
        .filter(({ regressions }) =>
          regressions.length > 0
        ).length;
      const [target, isMet] = name === "unchanged"
        ? ["at most 2", failed <= 2]
        : ["at least 95", failed >= 95];
      const work = `--fail-over 10%, ${runs} against ${baselines} runs, ${name}`;
      console.log(`| ${work} | ${failed} of ${COMPARISONS} fail | | | ${target}${isMet ? "" : " MISSED"} |`);
    }
  }
}
