import { addWarning } from "../../bytes/error.ts";
import type { Recording } from "../stream/events.ts";
import type { RecordingInput } from "../stream/input.ts";
import { PLACEHOLDERS } from "../wall/held_stack.ts";
import { WallReader } from "../wall/reader.ts";
import { findWallSources } from "../wall/sources.ts";
import { readPerfHeader } from "./header.ts";
import { PerfReader } from "./reader.ts";

/** `otherParts` gives the files `data.0`, `data.1`... beside a recording in directory form. */
export function readPerfData(input: RecordingInput, otherParts: () => RecordingInput[]): Recording {
  const { metadata, isPipe, dataStart, dataEnd } = readPerfHeader(input);
  const others = metadata.isDirectory ? otherParts() : [];
  if (metadata.isDirectory && others.length === 0) {
    addWarning(
      metadata.facts.warnings,
      `${input.name}: its samples are in files data.0, data.1..., which are missing`,
    );
  }
  const parts = [
    { input, start: dataStart, end: dataEnd, learnedUpTo: 0 },
    ...others.map((other) => ({ input: other, start: 0, end: Infinity, learnedUpTo: 0 })),
  ];
  const events = (withSamples = true) => new PerfReader(metadata, parts, withSamples);
  // A pipe's header is its first records. Event names can come as late as just before the first sample.
  if (isPipe) {
    const reader = events();
    for (let event; (event = reader.next()) && event.kind !== "sample";);
  }
  const recording = {
    format: "perf.data",
    byteOrder: metadata.byteOrder,
    facts: metadata.facts,
    events,
  } as const;
  const sources = findWallSources(metadata, events);
  if (!sources) return recording;
  return {
    ...recording,
    locations: PLACEHOLDERS,
    events: (withSamples = true, withWall = true) =>
      withSamples && (withWall || sources.hasHelpers)
        ? new WallReader(events(), sources)
        : events(withSamples),
  };
}
