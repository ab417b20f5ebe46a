import { Cursor } from "../../bytes/cursor.ts";
import { concatBytes } from "../../bytes/source.ts";
import { readSideRecord, RECORD, SWITCH_OUT } from "../../recording/perf/side_records.ts";
import type { PerfFileWriter } from "../../recording/perf/write/file.ts";
import { finishedRoundRecord, lostRecord } from "../../recording/perf/write/records.ts";
import type { RecordedEvent } from "../../recording/stream/events.ts";
import { forEachRecord } from "../sys/perf_event_ring.ts";
import type { RecordedBinaries } from "./binaries.ts";
import type { RecordedBpfPrograms } from "./bpf_programs.ts";
import type { RecordEvents } from "./events.ts";
import type { RecordedJitDumps } from "./jit_dumps.ts";
import type { RecordedJitMaps } from "./jit_maps.ts";

const THROTTLE = 5;
/** In a sample, the time follows the header, the event's id, the address and the thread. */
const SAMPLE_TIME_OFFSET = 32;
/** Every other record ends in its time, its CPU and its event's id. */
const TIME_FROM_END = 24;

/** Moves records from the rings to the file, and counts them. */
export class RecordStream {
  samples = 0;
  lostSamples = 0;
  /** Mappings, forks and names that the kernel dropped. */
  lostSideRecords = 0;
  wasThrottled = false;
  firstTime = 0n;
  lastTime = 0n;
  /** Set when the kernel is sampled, and its addresses are known. */
  bpfPrograms: RecordedBpfPrograms | undefined;
  /** How often a thread left the CPU. */
  switches = 0;
  /** The fields of the samples that were asked for, by the low word of their event's id. */
  readonly #sampleTypes = new Map<number, number>();

  constructor(
    readonly events: RecordEvents,
    readonly writer: PerfFileWriter,
    readonly binaries: RecordedBinaries,
    readonly jitMaps: RecordedJitMaps,
    readonly jitDumps: RecordedJitDumps,
  ) {
    events.attempt.events.forEach(({ isHelper }, index) => {
      const { ids, attribute } = writer.events[index];
      for (const id of isHelper ? [] : ids) this.#sampleTypes.set(Number(id) >>> 0, attribute.sampleType!);
    });
  }

  addSideRecords(records: Uint8Array): void {
    const events: { event: RecordedEvent; time: number; record: Uint8Array; offset: number }[] = [];
    forEachRecord(records, (type, view, offset, size) => {
      if (type === RECORD.lost) this.lostSideRecords += lostCount(view, offset);
      this.bpfPrograms?.noteSideRecord(type, view, offset);
      const record = records.subarray(offset, offset + size);
      const time = Number(view.getBigUint64(offset + size - TIME_FROM_END, true)) / 1e9;
      const event = readSideRecord(new Cursor(record, "little", {}), time);
      if (event) events.push({ event, time, record, offset });
    });
    // Each CPU has its own ring, so the records are sorted by time first.
    for (const { event, record, offset } of events.sort((a, b) => a.time - b.time)) {
      if (event.kind === "map") this.binaries.identify(event, record, this.writer.size + offset);
      this.jitMaps.observe(event);
      this.jitDumps.observe(event);
    }
    this.writer.append(records);
  }

  /** One pass over all rings. */
  drain(): void {
    const size = this.writer.size;
    // All rings are emptied before the slow work starts, so that their records end at nearly the same time.
    const side = this.events.sideRings.map((ring) => ring.take());
    const samples = this.events.sampleRings.map((ring) => ring.take());
    this.addSideRecords(concatBytes(side));
    this.jitMaps.look();
    for (const records of samples) this.#addSamples(records);
    if (this.bpfPrograms) this.writer.append(this.bpfPrograms.recordsAfter(this.lastTime));
    if (this.writer.size > size) this.writer.append(finishedRoundRecord());
  }

  finish(): void {
    this.events.control("disable");
    this.drain();
    const untold = this.events.lostSamples() - this.lostSamples;
    if (untold > 0) this.#addSamples(lostRecord(untold, this.lastTime));
  }

  #addSamples(records: Uint8Array): void {
    forEachRecord(records, (type, view, offset) => {
      if (type === RECORD.lost) this.lostSamples += lostCount(view, offset);
      if (type === THROTTLE) this.wasThrottled = true;
      if (type === RECORD.switch || type === RECORD.cpuSwitch) {
        if (view.getUint16(offset + 4, true) & SWITCH_OUT) this.switches++;
      }
      const sampleType = type === RECORD.sample && this.#sampleTypes.get(view.getUint32(offset + 8, true));
      if (!sampleType) return;
      const time = view.getBigUint64(offset + SAMPLE_TIME_OFFSET, true);
      if (this.samples++ === 0 || time < this.firstTime) this.firstTime = time;
      if (time > this.lastTime) this.lastTime = time;
      this.bpfPrograms?.noteSample(view, offset, sampleType);
    });
    if (this.bpfPrograms) this.writer.append(this.bpfPrograms.recordsBefore());
    this.writer.append(records);
  }
}

function lostCount(view: DataView, offset: number): number {
  return Number(view.getBigUint64(offset + 16, true));
}
