import type { Profile } from "../../profile/mod.ts";
import { formatMisses, percentText } from "../../render/profile/report.ts";
import { defineCommand, JSON_FLAG } from "../cli/command.ts";
import { print, printJson, tell } from "../cli/output.ts";
import {
  FILTER_FLAGS,
  percentage,
  RECORDING_DETAILS,
  sampleFilter,
  withProfiles,
} from "../cli/profile_flags.ts";
import { SEARCH_FLAGS } from "../cli/search_flags.ts";

const SHOWN_DOUBTS = ["unverified", "broken-stacks", "cut-stacks"] as const;

export const command = defineCommand({
  summary: "Say why samples of a recording have no name, and how to give them one",
  operands: ["[RECORDING]"],
  flags: {
    failOver: { help: "Exit with 1 if more than this share of the samples has no name", value: "PERCENT" },
    ...FILTER_FLAGS,
    ...SEARCH_FLAGS,
    ...JSON_FLAG,
  },
  details: RECORDING_DETAILS,
  examples: ["objscope why perf.data", "objscope why --fail-over 5% --root ./sysroot perf.data"],
  async run(flags, [path]) {
    const allowed = percentage(flags.failOver ?? "100", "--fail-over");
    const explain = (profile: Profile) => profile.why(sampleFilter(flags, profile));
    const misses = await withProfiles(flags, [path], explain, true, SHOWN_DOUBTS);
    if (flags.json) printJson(misses);
    else print(formatMisses(misses));
    if (misses.unnamedPercent <= allowed) return;
    tell(`${percentText(misses.unnamedPercent)} of the samples have no name, which is over ${allowed}%`);
    return 1;
  },
});
