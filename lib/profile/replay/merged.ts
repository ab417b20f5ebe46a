import { ObjscopeError } from "../../bytes/error.ts";
import { countersNamed, type SampleFilter, scopedEventName } from "../model/filter.ts";
import { type ProfileSource, Session } from "./session.ts";

/** Opens a session for each recording, and returns the first, whose `parts` are all of them. */
export function openSessions([source, ...others]: readonly ProfileSource[]): Session {
  const first = new Session(source);
  for (const other of others) first.parts.push(new Session(other, first));
  if (others.length > 0) unifyEventNames(first.parts);
  return first;
}

/** `cycles:ppp` in one recording and `cycles` in another count the same thing, so they get one name. */
function unifyEventNames(parts: readonly Session[]): void {
  const names = new Map<string, string>();
  for (const { recording: { facts } } of parts) {
    for (const [key, alike] of Map.groupBy(facts.counters, ({ name }) => scopedEventName(name))) {
      if (alike.length === 1) alike[0].name = names.getOrInsert(key, alike[0].name);
    }
  }
}

/** The recordings that have the filter's event. Throws `not-found` if none has. */
export function partsWithEvent(parts: readonly Session[], { event }: SampleFilter): readonly Session[] {
  if (event === undefined || parts.length === 1) return parts;
  const having = parts.filter(({ recording }) => countersNamed(recording.facts.counters, event).size > 0);
  if (having.length > 0) return having;
  const names = eventNames(parts).join(", ");
  throw new ObjscopeError("not-found", `no recording has an event named ${event}; they have ${names}`);
}

export function eventNames(parts: readonly Session[]): string[] {
  const names = parts.flatMap(({ recording }) => recording.facts.counters.map(({ name }) => name));
  return parts.length === 1 ? names : [...new Set(names)];
}

/** When recordings were made. */
export interface RecordedSpan {
  /** The time of the first sample, in seconds since 1970, or null if it is not known. */
  readonly startedAt: number | null;
  /** The seconds from the first sample to the last, added up over merged recordings, or null. */
  readonly duration: number | null;
}

function sampleTimes({ recording }: Session): [first: number, last: number] {
  const { firstSampleTime, lastSampleTime } = recording.facts;
  if (firstSampleTime !== null && lastSampleTime) return [firstSampleTime, lastSampleTime];
  // A recording that was piped or cut off does not state them.
  let [first, last] = [NaN, NaN];
  const reader = recording.events(recording.format === "perf.data" || recording.format === "hwpmc", false);
  for (let event; (event = reader.next());) {
    if (event.kind !== "sample") continue;
    last = event.time;
    if (Number.isNaN(first)) first = last;
  }
  return [first, last];
}

export function recordedSpan(parts: readonly Session[]): RecordedSpan {
  let [startedAt, duration] = [Infinity, NaN];
  for (const part of parts) {
    const [first, last] = sampleTimes(part);
    const { wallClockOffset } = part.recording.facts;
    // Without a reference clock, the file was last written just after the last sample.
    const start = wallClockOffset === null
      ? (part.source.file?.writtenAt ?? NaN) - (last - first)
      : wallClockOffset + (first || 0);
    if (start < startedAt) startedAt = start;
    if (last >= first) duration = (duration || 0) + last - first;
  }
  return { startedAt: startedAt < Infinity ? startedAt : null, duration: duration >= 0 ? duration : null };
}
