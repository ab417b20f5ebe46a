export type { ReportDiff, ReportDiffRow } from "./diff.ts";
export type { SampleFilter } from "./filter.ts";
export type { PackSummary } from "./pack_writer.ts";
export type { RecordedProcess } from "./processes.ts";
export type { Profile, StackOptions } from "./profile.ts";
export type { EventTotal, Report, ReportKey, ReportOptions, ReportRow } from "./report.ts";
export type { Sample, SampleOptions } from "./samples.ts";
export type { ProfileFrame, ProfileStack } from "./stack.ts";
export type { MissCause, MissReport } from "./why.ts";
