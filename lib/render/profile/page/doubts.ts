import type { Doubt } from "../../../profile/reports/doubts.ts";
import type { MissReport } from "../../../profile/reports/why.ts";
import type { PageDoubt } from "../../../viewer/schema.ts";
import { percentText } from "../report.ts";

/** As on the command line, a smaller share of unnamed samples raises no warning. */
const WARNING_PERCENT = 1;

export function pageDoubts(
  misses: MissReport,
  doubts: readonly Doubt[],
  warnings: readonly string[],
): PageDoubt[] {
  const percentOf = (samples: number) => 100 * samples / misses.samples;
  const texts = [
    ...warnings,
    // The warnings have the lost samples already. The page itself gives what `why` would.
    ...doubts.filter(({ kind }) => kind !== "lost-samples").map(({ message }) =>
      message.replace(/: "objscope why".*/, "")
    ),
    ...misses.unnamedPercent > WARNING_PERCENT
      ? [`${percentText(misses.unnamedPercent)} of the samples have no name`]
      : [],
  ];
  return [
    ...texts.map((text): PageDoubt => ({ group: "warning", text })),
    ...misses.causes.map(({ samples, callerSamples, dso, explanation, advice, attempts }): PageDoubt => ({
      group: samples > 0 ? "unnamed" : "callers",
      subject: dso,
      percent: percentOf(samples || callerSamples),
      text: explanation,
      fix: advice ?? undefined,
      tried: attempts.map(({ outcome, path }) => `${outcome}: ${path}`),
    })),
    ...misses.unverified.map(({ dso, samples }): PageDoubt => ({
      group: "unverified",
      subject: dso,
      percent: percentOf(samples),
      text: "It gave names, but nothing shows that it is the file that ran.",
    })),
  ];
}
