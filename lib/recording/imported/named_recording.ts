import {
  type EventReader,
  MODE,
  type NamedLocation,
  RawSample,
  type Recording,
  type RecordingFacts,
} from "../stream/events.ts";

/** A sample of a format that has names in place of addresses. */
export interface NamedSample {
  readonly counter: number;
  readonly task: NonNullable<RawSample["task"]>;
  /** Indexes into the recording's `locations`, innermost first. */
  readonly stack: readonly number[];
  readonly count: number;
  readonly period: number;
  /** What the thread was doing, if the file says. */
  readonly state?: string;
  /** The share of the input that has been read. */
  readonly progress: number;
}

/** The events whose samples are surely of running threads. Others, such as Go's `delay`, may be of waits. */
const ON_CPU = /^(cpu|task-clock|cycles)/;

/** Presents named samples as a `Recording`, so that they pass through the same replay as perf's samples. */
export function namedRecording(
  format: Recording["format"],
  facts: RecordingFacts,
  locations: readonly NamedLocation[],
  samples: () => Iterator<NamedSample, void>,
): Recording {
  const defaultStates = facts.counters.map(({ name }) => ON_CPU.test(name) ? "running" : "unknown");
  const events = (withSamples = true): EventReader => {
    const sample = new RawSample();
    const iterator = samples();
    const reader = {
      progress: 0,
      next() {
        const named = withSamples ? iterator.next().value : undefined;
        if (!named) return undefined;
        ({ counter: sample.counter, task: sample.task, count: sample.count, period: sample.period } = named);
        ({ pid: sample.pid, tid: sample.tid } = named.task);
        sample.state = named.state ?? defaultStates[named.counter];
        reader.progress = named.progress;
        sample.depth = 0;
        for (const location of named.stack) sample.push(0, location, MODE.named);
        return sample;
      },
    };
    return reader;
  };
  return { format, byteOrder: "little", facts, locations, events };
}

/**
 * Recognizes the labels for code without a symbol: `[libc.so.6]` or `fn@0x8c40 [server]` in our exports, and
 * `[unknown]` in perf's.
 */
export function unnamedCode(label: string): { name: string; dso: string } | undefined {
  const [, name = "[unknown]", dso] = /^(?:(fn@0x[0-9a-f]+) )?\[([^\s\]]+)\]$/.exec(label) ?? [];
  return dso === undefined ? undefined : { name, dso: dso === "unknown" ? "[unknown]" : dso };
}
