import { ObjscopeError } from "../bytes/error.ts";
import { decodeText, utf16Cause } from "../bytes/text.ts";
import { type Recording, RecordingFacts } from "./stream/events.ts";
import { PmcTable } from "./hwpmc/counters.ts";
import { hwpmcByteOrder, readLayout } from "./hwpmc/layout.ts";
import { HwpmcReader } from "./hwpmc/reader.ts";
import { isFolded, readFolded } from "./imported/folded.ts";
import { isPprof, readPprof } from "./imported/pprof.ts";
import { readRange, type RecordingInput } from "./stream/input.ts";
import { isPerfData } from "./perf/header.ts";
import { readPerfData } from "./perf/recording.ts";
import { BLOCK_BYTES } from "./stream/time_order.ts";

/** The texts that people take for a recording, by their first lines, each with what to give instead. */
const LOOKALIKES: readonly (readonly [RegExp, string])[] = [
  [
    /^(\w+ profile: |--- (contention|mutex):)/,
    "It is one of Go's profiles as text: fetch it without debug=1",
  ],
  [
    /^(# To display the perf\.data header|# Samples: |.{1,40} \d+\.\d{6,9}: )/m,
    "It looks like the output of perf script or perf report: give the perf.data itself",
  ],
];

function whyUnreadable(start: Uint8Array): string {
  if (start.length === 0) return "is empty";
  const text = decodeText(start.subarray(0, 1024));
  const hint = LOOKALIKES.find(([pattern]) => pattern.test(text))?.[1];
  const cause = "is not a perf.data file, a hwpmc log or a pack, nor folded stacks or a pprof profile";
  return utf16Cause(start) ?? (hint ? `${cause}. ${hint}` : cause);
}

/** Opens a recording of any format, as told by its first bytes. */
export function readRecording(
  input: RecordingInput,
  otherParts: () => RecordingInput[] = () => [],
): Recording {
  if (isPerfData(readRange(input, 0, 8))) return readPerfData(input, otherParts);
  const start = readRange(input, 0, BLOCK_BYTES);
  const byteOrder = hwpmcByteOrder(start);
  if (!byteOrder) {
    if (isPprof(start)) return readPprof(input);
    if (isFolded(input, start)) return readFolded(input);
    throw new ObjscopeError("malformed", whyUnreadable(start), { path: input.name });
  }
  const layout = readLayout(start, byteOrder, input.name);
  const pmcs = new PmcTable(new RecordingFacts());
  const events = (withSamples = true) => new HwpmcReader(input, layout, pmcs, withSamples);
  // A log allocates its counters at its start, so scanning the first block lists them.
  events(false).scan();
  return { format: "hwpmc", byteOrder, facts: pmcs.facts, events };
}
