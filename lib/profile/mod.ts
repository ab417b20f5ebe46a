// From a recording to reports. `replay/` applies the recording's mmap, fork and exec events to address spaces
// and resolves each sample in them. `model/` holds the resolved samples as a `SampleTable`, and `reports/`
// adds them up for `Profile`. `pack/` bundles a recording with its binaries, for another machine.
// `identity/` tells whether a file on this machine is the one that a recorded process mapped or wrote.
export type { CallTree, CallTreeOptions, CallTreeRow } from "./reports/call_tree.ts";
export type { FunctionPattern, StackFilter } from "./model/stack_filter.ts";
export type { RecordedSpan } from "./replay/merged.ts";
export type {
  DiffOptions,
  EventGrowth,
  Growth,
  Regression,
  ReportDiff,
  ReportDiffRow,
} from "./reports/diff.ts";
export type { Doubt } from "./reports/doubts.ts";
export type { SampleFilter } from "./model/filter.ts";
export type { PackOptions, PackSummary } from "./pack/writer.ts";
export type { RecordedProcess } from "./reports/processes.ts";
export type { Profile, StackOptions } from "./profile.ts";
export type { EventTotal, Report, ReportKey, ReportOptions, ReportRow } from "./reports/report.ts";
export type { Sample, SampleOptions } from "./reports/samples.ts";
export type { ProfileFrame, ProfileStack } from "./model/stack.ts";
export type { StateChoice, ThreadState } from "./model/thread_state.ts";
export type { ThreadTimes, WaitPlace, WallSummary } from "./reports/wall.ts";
export type { TraceValue } from "../recording/stream/trace_fields.ts";
export type { MissCause, MissReport } from "./reports/why.ts";
export type {
  AnnotatedCost,
  AnnotatedFunction,
  AnnotatedInstruction,
  AnnotatedLine,
  AnnotatedLoop,
  AnnotateOptions,
  Annotation,
  EventCost,
} from "./annotate/annotation.ts";
